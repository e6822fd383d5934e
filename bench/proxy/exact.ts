import { percent } from '../../src/evaluate/report/format.js';
import { note, type Report, table } from '../../src/evaluate/report/model.js';
import type { LoadResult } from '../../src/evaluate/sizing/load.js';
import { ask, askAll } from './client.js';
import type { Options } from './options.js';
import { startBareFastify, startVetocache } from './servers.js';
import { startUpstream } from './upstream.js';
import { QUESTIONS } from './workload.js';
import { LOAD_COLUMNS, median, medianCells, runHits, runWrk } from './wrk.js';

export async function exactHits({ runs, serveFlags, ...shape }: Options): Promise<Report> {
  const questions = QUESTIONS.map(({ stored }) => stored);
  await using upstream = await startUpstream();
  await using proxy = await startVetocache(upstream, serveFlags);
  await askAll(proxy, questions);
  const { body } = await ask(proxy, questions[0] as string);
  await using bare = await startBareFastify(body);

  const load = { ...shape, questions };
  const measure = async (): Promise<{ yardstick: LoadResult; ours: LoadResult }> => ({
    yardstick: await runWrk(bare, load),
    ours: (await runHits(proxy, load, 'exact'))[0],
  });
  await measure();
  const rounds = [];
  for (let run = 0; run < runs; run++) rounds.push(await measure());

  const ratios = rounds.map(({ ours, yardstick }) => ours.perSecond / yardstick.perSecond);
  return {
    title: `Exact hits on ${questions.length} stored requests, ${shape.connections} connections`,
    blocks: [
      table(
        ['Server', ...LOAD_COLUMNS],
        [
          ['bare Fastify', ...medianCells(rounds.map(({ yardstick }) => yardstick))],
          ['vetocache', ...medianCells(rounds.map(({ ours }) => ours))],
        ],
      ),
      note(`vetocache serves ${percent(median(ratios))} of the bare route's rate (${ratios.map(percent).join(', ')}).`),
      note(`Every response was an exact hit of ${Buffer.byteLength(body)} bytes or so.`),
    ],
  };
}
