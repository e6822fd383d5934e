import { type LoadResult, type Operation, openLoop } from '../load.js';
import type { Pace } from './pace.js';
import type { Target } from './target.js';

const STEADY_TIME = 1 / 12;

/**
 * The latency at the target's rate. Null where there is no rate, or where it is above what `saturated` reached: the
 * queue would then grow for as long as the test ran.
 */
export async function measureSteady(
  { qps }: Target,
  saturated: LoadResult,
  pace: Pace,
  operation: Operation,
): Promise<LoadResult | null> {
  if (qps === null || qps > saturated.perSecond) return null;
  return openLoop({ perSecond: qps, durationMs: pace.ms(STEADY_TIME) }, operation);
}
