import type { LoadResult } from '../load.js';
import { type HnswTrial, LEAST_RECALL } from './hnsw-trial.js';
import type { LookupTrial } from './lookup-trial.js';
import { roundDown } from './memory.js';
import type { Closeup, Step } from './search-trial.js';
import type { Target } from './target.js';

export type Basis = 'measured' | 'interpolated' | 'extrapolated';

/** The most entries in one scope that search serves within the p99, at the target's concurrency. */
export interface Largest {
  entries: number;
  basis: Basis;
  limit: 'p99' | 'memory';
  /** The largest size that was seen to meet the p99; 0 if none was. */
  measured: number;
}

/** Whether the deployment meets its target. */
export interface Verdict {
  meets: boolean;
  basis: Basis;
  /** Null where the rate asked for is above the capacity. */
  p99Ms: number | null;
  /** The most lookups a second. */
  capacity: number;
}

export function largestStore(steps: readonly Step[], p99Ms: number, fits: number): Largest {
  const at = steps.findLastIndex(({ loaded }) => loaded.p99Ms <= p99Ms);
  const [within, beyond] = [steps[at], steps[at + 1]];
  if (!within) return { entries: 0, basis: 'measured', limit: 'p99', measured: 0 };
  const measured = within.entries;
  // A scan costs in proportion to its rows. Without a second point, all of the latency is taken to do so.
  const rowsPerMs = beyond
    ? (beyond.entries - measured) / (beyond.loaded.p99Ms - within.loaded.p99Ms)
    : measured / within.loaded.p99Ms;
  const byLatency = measured + rowsPerMs * (p99Ms - within.loaded.p99Ms);
  const entries = Math.max(measured, roundDown(Math.min(byLatency, fits)));
  const estimated = beyond ? 'interpolated' : 'extrapolated';
  const limit = fits < byLatency ? 'memory' : 'p99';
  return { entries, basis: entries === measured ? 'measured' : estimated, limit, measured };
}

type Measured = Pick<Closeup, 'entries' | 'loaded' | 'saturated' | 'steady'>;

/** `slowdown` is how much longer the work would take at the target's size than at the one measured. */
function judge({ entries, loaded, saturated, steady }: Measured, target: Target, slowdown: number): Verdict {
  const capacity = Math.max(loaded.perSecond, saturated.perSecond) / slowdown;
  const atRate: LoadResult | null = target.qps === null ? loaded : target.qps <= capacity ? steady : null;
  const p99Ms = atRate && atRate.p99Ms * slowdown;
  const basis = entries < target.entries ? 'extrapolated' : 'measured';
  return { meets: p99Ms !== null && p99Ms <= target.p99Ms, basis, p99Ms, capacity };
}

export function judgeSearch(closeup: Measured, target: Target): Verdict {
  return judge(closeup, target, target.entries / closeup.entries);
}

/** Of a whole lookup, only the search grows with the entries. */
export function judgeLookup(trial: Measured & Pick<LookupTrial, 'stages'>, target: Target): Verdict {
  const searchesPerSecond = trial.stages.find(({ stage }) => stage === 'search')?.perSecond ?? Infinity;
  const searchShare = Math.min(1, trial.saturated.perSecond / searchesPerSecond);
  return judge(trial, target, 1 + searchShare * Math.max(0, target.entries / trial.entries - 1));
}

/**
 * The size at which exact search would slow to the rate that HNSW had. HNSW slows too as it grows, so the true
 * crossover is no lower. Null where HNSW was ahead already, or never found enough.
 */
export function hnswCrossover({ entries, recall, hnsw, exact }: HnswTrial, steps: readonly Step[]): number | null {
  const isAhead = ({ loaded }: Pick<Step, 'loaded'>): boolean => loaded.perSecond >= hnsw.loaded.perSecond;
  if (!isAhead(exact) || (recall.value ?? 0) < LEAST_RECALL) return null;
  const last = steps.findLast((step) => step.entries > entries && isAhead(step)) ?? { entries, ...exact };
  return roundDown((last.entries * last.loaded.perSecond) / hnsw.loaded.perSecond);
}
