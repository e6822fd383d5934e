import { note, type Report, table } from '../../src/evaluate/report/model.js';
import { median } from '../../src/evaluate/statistics.js';
import { ask, askAll } from './client.js';
import type { Options } from './options.js';
import { startLitellm, startVetocache } from './servers.js';
import { startUpstream } from './upstream.js';
import { QUESTIONS } from './workload.js';
import { interleave, LOAD_COLUMNS, medianCells, ratios, runHits, runWrk } from './wrk.js';

/** LiteLLM's in-process cache holds 200 entries, and no setting raises that. */
const STORED = 150;

export async function againstLitellm({ runs, serveFlags, seconds, connections, litellm }: Options): Promise<Report> {
  const questions = QUESTIONS.slice(0, STORED).map(({ stored }) => stored);
  await using upstream = await startUpstream();
  await using theirs = await startLitellm(upstream, litellm);
  await using proxy = await startVetocache(upstream, serveFlags);
  // Twice, since LiteLLM stores an answer some time after it has sent it.
  for (const server of [theirs, proxy, theirs]) await askAll(server, questions, 1);

  const callsBefore = upstream.questions.length;
  const load = { questions, seconds, connections };
  const { peer, ours } = await interleave(runs, {
    peer: () => runWrk(theirs, load).finally(() => ask(theirs, questions[0] as string)),
    ours: async () => (await runHits(proxy, load, 'exact'))[0],
  });
  const misses = upstream.questions.length - callsBefore;
  if (misses > 0) throw new Error(`${misses} requests went upstream, so not all were hits`);

  const times = ratios(ours, peer).map(Math.round);
  return {
    title: `Exact hits on ${STORED} stored requests, ${connections} connections, against LiteLLM`,
    blocks: [
      table(
        ['Server', ...LOAD_COLUMNS],
        [
          ['LiteLLM', ...medianCells(peer)],
          ['vetocache', ...medianCells(ours)],
        ],
      ),
      note(`vetocache serves ${median(times)} times as many (${times.join(', ')}). No request went upstream.`),
    ],
  };
}
