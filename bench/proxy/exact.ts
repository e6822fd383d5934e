import { percent } from '../../src/evaluate/report/format.js';
import { note, type Report, table } from '../../src/evaluate/report/model.js';
import { median } from '../../src/evaluate/statistics.js';
import { ask, storeAll } from './client.js';
import type { Options } from './options.js';
import { startBareFastify, startVetocache } from './servers.js';
import { startUpstream } from './upstream.js';
import { QUESTIONS } from './workload.js';
import { interleave, LOAD_COLUMNS, medianCells, ratios, runHits, runWrk } from './wrk.js';

export async function exactHits({ runs, serveFlags, seconds, connections }: Options): Promise<Report> {
  await using upstream = await startUpstream();
  await using proxy = await startVetocache(upstream, serveFlags);
  const questions = (await storeAll(proxy, QUESTIONS)).map(({ stored }) => stored);
  const { body } = await ask(proxy, questions[0] as string);
  await using bare = await startBareFastify(body);

  const rows = [];
  // The proxy remembers the parsing of bodies that hit lately, so a body that it has never seen costs more.
  for (const novel of [false, true]) {
    const load = { questions, seconds, connections, novel };
    const { peer, ours } = await interleave(runs, {
      peer: () => runWrk(bare, load),
      ours: async () => (await runHits(proxy, load, 'exact'))[0],
    });
    const shares = ratios(ours, peer);
    const bodies = novel ? 'never seen' : 'seen before';
    rows.push([bodies, 'bare Fastify', ...medianCells(peer), '', '']);
    rows.push([bodies, 'vetocache', ...medianCells(ours), percent(median(shares)), shares.map(percent).join(' ')]);
  }
  return {
    title: `Exact hits on ${questions.length} stored requests, ${connections} connections`,
    blocks: [
      table(['Bodies', 'Server', ...LOAD_COLUMNS, 'Of bare', 'In each run'], rows),
      note(`Every response of the proxy was an exact hit, of about ${Buffer.byteLength(body)} bytes.`),
    ],
  };
}
