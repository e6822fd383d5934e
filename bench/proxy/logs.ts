import { percent } from '../../src/evaluate/report/format.js';
import { note, type Report, table } from '../../src/evaluate/report/model.js';
import { median } from '../../src/evaluate/statistics.js';
import { askAll } from './client.js';
import type { Options } from './options.js';
import { startVetocache } from './servers.js';
import { startUpstream } from './upstream.js';
import { QUESTIONS } from './workload.js';
import { interleave, LOAD_COLUMNS, medianCells, ratios, runHits } from './wrk.js';

const MOST_COST = 0.1;
/** Few enough to be stored quickly. A line costs the same whatever it is about. */
const STORED = 500;

/** What a line for each request takes from the fastest kind of request. The exit code is 1 if that is too much. */
export async function costOfLogs({ runs, serveFlags, seconds, connections }: Options): Promise<Report> {
  const questions = QUESTIONS.slice(0, STORED).map(({ stored }) => stored);
  await using upstream = await startUpstream();
  await using silent = await startVetocache(upstream, [...serveFlags, '--log-level', 'silent']);
  await using logging = await startVetocache(upstream, serveFlags);
  for (const proxy of [silent, logging]) await askAll(proxy, questions);

  const load = { questions, seconds, connections };
  const { peer, ours } = await interleave(runs, {
    peer: async () => (await runHits(silent, load, 'exact'))[0],
    async ours() {
      const [result, growth] = await runHits(logging, load, 'exact');
      if (growth('dropped_log_lines_total') > 0) throw new Error('the proxy dropped log lines');
      return result;
    },
  });
  const costs = ratios(ours, peer).map((share) => 1 - share);
  const cost = median(costs);
  if (cost > MOST_COST) process.exitCode = 1;
  const rows = [
    ['silent', ...medianCells(peer), '', ''],
    ['default', ...medianCells(ours), percent(cost), costs.map((each) => percent(each)).join(' ')],
  ];
  return {
    title: `Logs on exact hits, ${connections} connections`,
    blocks: [
      table(['Log level', ...LOAD_COLUMNS, 'Cost', 'In each run'], rows),
      note(
        `Every line was read from a pipe. The cost is ${cost > MOST_COST ? 'OVER' : 'within'} ${percent(MOST_COST)}.`,
      ),
    ],
  };
}
