import { formatCell, rounded } from '../../src/evaluate/report/format.js';
import { type Cell, type Report, table } from '../../src/evaluate/report/model.js';
import { count, percentile } from '../../src/evaluate/statistics.js';
import type { QuietReply } from './quiet-tenant.js';
import type { Run } from './run.js';
import { type Check, megabytes, type Scenario } from './scenario.js';
import { isAnswered, type Reply } from './tenant.js';

const MOST_RESIDENT_MB = 600;
/** Room for what is bounded but may not be full at the smaller count: the decision log, and the entries kept hot. */
const MOST_GROWTH_MB = 64;
const MOST_QUIET_DELAY_MS = 250;
const SLOWEST_REFUSAL_MS = 500;

const isRefused = ({ result }: Reply): boolean => result === 'HTTP 503' || result.endsWith(' overloaded');

const msAt = (replies: readonly Reply[], share: number): number =>
  rounded(
    percentile(
      replies.map(({ ms }) => ms),
      share,
    ),
  );

/** What must hold under every load. */
function commonChecks({ memory, busy, quiet: { idle, loaded } }: Run): Check[] {
  if (!memory) return [['the process lives', false]];
  const refused = busy.filter(isRefused);
  const failed = count(busy, (reply) => !isAnswered(reply) && !isRefused(reply));
  const unusual = count([...idle, ...loaded], ({ usual }) => !usual);
  const checks: Check[] = [
    [`resident memory stays under ${MOST_RESIDENT_MB} MB`, megabytes(memory.final.peak) < MOST_RESIDENT_MB],
    ['every request is answered or refused', failed === 0],
    [`refusals take under ${SLOWEST_REFUSAL_MS} ms at the median`, !(msAt(refused, 0.5) >= SLOWEST_REFUSAL_MS)],
    ['the quiet tenant gets its usual results', unusual === 0],
    [
      `the quiet tenant's p99 grows by under ${MOST_QUIET_DELAY_MS} ms`,
      !(msAt(loaded, 0.99) - msAt(idle, 0.99) >= MOST_QUIET_DELAY_MS),
    ],
  ];
  return checks.filter(([, holds]) => !holds);
}

/** The scenario's own checks, and those of the common ones that fail. */
export function checksOf(runs: readonly [Run, Run]): Check[] {
  const [small, large] = runs.map(({ memory }) => memory?.final.live ?? Number.NaN) as [number, number];
  const growth = megabytes(large - small);
  return [
    ...runs.flatMap((run) =>
      [...commonChecks(run), ...run.checks].map(
        ([claim, holds]): Check => [`at ${formatCell(run.count)}, ${claim}`, holds],
      ),
    ),
    [`ten times the count keeps under ${MOST_GROWTH_MB} MB more: ${formatCell(growth)} MB`, growth < MOST_GROWTH_MB],
  ];
}

const latencyOf = (replies: readonly Reply[]): string =>
  replies.length === 0 ? '' : [0.5, 0.99, 1].map((share) => formatCell(msAt(replies, share))).join(' / ');

function describeQuiet(replies: readonly QuietReply[]): string {
  const unusual = new Set(replies.filter(({ usual }) => !usual).map(({ result }) => result));
  return [`${count(replies, ({ usual }) => usual)} of ${replies.length}`, ...unusual].join(', ');
}

export function reportOf({ title, unit }: Scenario, runs: readonly Run[], checks: readonly Check[]): Report {
  const row = (label: string, cell: (run: Run) => Cell): Cell[] => [label, ...runs.map(cell)];
  const results = [...new Set(runs.flatMap(({ busy }) => busy.map(({ result }) => result)))].sort();
  const rows = [
    row('Seconds', ({ seconds }) => formatCell(rounded(seconds))),
    row('The process', ({ memory }) => (memory ? 'lived' : 'died')),
    row('Resident MB: idle / peak / final', ({ memory }) =>
      memory ? [memory.idle.rss, memory.final.peak, memory.final.rss].map(megabytes).join(' / ') : null,
    ),
    row('Heap and buffers MB: idle / final', ({ memory }) =>
      memory ? [memory.idle.live, memory.final.live].map(megabytes).join(' / ') : null,
    ),
    ...results.map((result) =>
      row(`Busy tenant: ${result}`, ({ busy }) => {
        const replies = busy.filter((reply) => reply.result === result);
        return replies.length === 0 ? null : `${formatCell(replies.length)} in ${latencyOf(replies)} ms`;
      }),
    ),
    row('Refused', ({ busy }) => formatCell(count(busy, isRefused))),
    row('Quiet tenant: usual results', ({ quiet }) => describeQuiet(quiet.loaded)),
    row('Quiet tenant, ms', ({ quiet }) => latencyOf(quiet.loaded)),
    row('The same on the idle proxy', ({ quiet }) => latencyOf(quiet.idle)),
  ];
  return {
    title,
    blocks: [
      table(['Times are p50 / p99 / slowest', ...runs.map((run) => `${formatCell(run.count)} ${unit}`)], rows),
      table(
        ['Holds', 'Check'],
        checks.map(([claim, holds]) => [holds ? 'yes' : 'NO', claim]),
      ),
    ],
  };
}
