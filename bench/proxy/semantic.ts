import { type Cell, note, type Report, table } from '../../src/evaluate/report/model.js';
import { median } from '../../src/evaluate/statistics.js';
import { askAll, type Metrics } from './client.js';
import type { Options } from './options.js';
import { startVetocache } from './servers.js';
import { startUpstream } from './upstream.js';
import { QUESTIONS } from './workload.js';
import { LOAD_COLUMNS, medianCells, runHits } from './wrk.js';

const STAGES = ['embed', 'search', 'gate'];

function meanMs(growth: Metrics, stage: string): number {
  const total = (field: string): number => growth(`stage_duration_seconds_${field}{stage="${stage}"}`);
  return (1000 * total('sum')) / total('count');
}

export async function semanticHits({ runs, serveFlags, seconds, connections }: Options): Promise<Report> {
  await using upstream = await startUpstream();
  await using proxy = await startVetocache(upstream, serveFlags);
  const stored = QUESTIONS.map((question) => question.stored);
  const reworded = QUESTIONS.map((question) => question.reworded);
  await askAll(proxy, stored);
  // This warms the proxy up, and leaves out of the load any rewording that is refused or gets another's answer.
  const replies = await askAll(proxy, reworded);
  const questions = reworded.filter((_, at) => {
    const reply = replies[at];
    return reply?.reason === 'semantic' && upstream.questions[reply.serial] === stored[at];
  });
  const wrong = replies.filter(({ reason }) => reason === 'semantic').length - questions.length;
  if (questions.length === 0) throw new Error('no rewording was served, so there are no semantic hits to measure');

  const rows: Cell[][] = [];
  for (const count of new Set([connections, 1])) {
    const rounds = [];
    for (let run = 0; run < runs; run++) {
      rounds.push(await runHits(proxy, { questions, seconds, connections: count }, 'semantic'));
    }
    const growths = rounds.map(([, growth]) => growth);
    const stages = STAGES.map((stage) => median(growths, (growth) => meanMs(growth, stage)).toFixed(2));
    rows.push([count, ...medianCells(rounds.map(([result]) => result)), ...stages]);
  }
  return {
    title: `Semantic hits on ${stored.length} stored requests`,
    blocks: [
      table(['Connections', ...LOAD_COLUMNS, ...STAGES.map((stage) => `${stage} ms`)], rows),
      note('Stage times are means, waiting included.'),
      note(
        `The load is the ${questions.length} rewordings that got their own question's answer; all were semantic hits. ${wrong} got another's.`,
      ),
    ],
  };
}
