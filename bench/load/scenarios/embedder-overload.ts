import { availableParallelism } from 'node:os';
import { openLoop } from '../../../src/evaluate/load.js';
import { Random } from '../../../src/evaluate/random.js';
import type { Scenario } from '../scenario.js';

/** About twice what the local model can embed of these questions, on up to four cores. */
const PER_SECOND = 100 * Math.min(4, availableParallelism());
/** The default `embedderTimeoutMs`, and time for the rest of a miss. */
const SLOWEST_MS = 2000 + 500;

/** Short to read, but of some 200 tokens, which makes it costly to embed. */
function question(random: Random): string {
  const code = Array.from({ length: 60 }, () => random.below(36 ** 3).toString(36)).join('-');
  return `What does the error code ${code} mean?`;
}

export const embedderOverload: Scenario = {
  title: `More misses than the embedder can take, ${PER_SECOND} a second`,
  unit: 'misses',
  count: 600,
  async run({ busy }, count) {
    const random = new Random(1);
    await openLoop({ perSecond: PER_SECOND, durationMs: (1000 * count) / PER_SECOND }, () =>
      busy.ask(question(random)),
    );
    const slowest = Math.round(Math.max(...busy.replies.map(({ ms }) => ms)));
    const overloaded = busy.replies.some(({ result }) => result === 'MISS overloaded');
    return ({ degraded }) => [
      [`no miss waits over ${SLOWEST_MS} ms: ${slowest} ms`, slowest <= SLOWEST_MS],
      overloaded ? ['/health says degraded', degraded] : ['the embedder keeps up, and /health says ok', !degraded],
    ];
  },
};
