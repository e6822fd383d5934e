import type { LoadResult } from '../load.js';
import { formatCell } from '../report/format.js';
import type { Pace } from './pace.js';
import { measureSteady } from './steady.js';
import type { Target } from './target.js';
import type { Testbed } from './testbed.js';

const DIVISORS = [1024, 256, 64, 16, 4, 2, 1];
const SMALLEST_STEP = 100;
const FLOORS = [0.5, 0.7, 0.85];
/** Shares of the run's time. */
const TIME = { single: 1 / 300, step: 1 / 60, target: 1 / 15, growing: 0.5 };
/** Below this the queue of a steady load is empty, and says little about how much the host can take. */
export const SATURATING_CLIENTS = 64;

/** What was measured at one size of the index. */
export interface Step {
  entries: number;
  /** At the target's concurrency. */
  loaded: LoadResult;
  /** The median of one search at a time. */
  inlineMs: number;
  pooledMs: number;
}

/** What else was measured at the target's size, or as near to it as time allowed. */
export interface Closeup extends Step {
  single: LoadResult;
  /** With enough clients to keep every thread busy. */
  saturated: LoadResult;
  steady: LoadResult | null;
  /** How much the process had grown, its worker threads included. */
  memoryBytes: number;
  byThreads: { threads: number; loaded: LoadResult }[];
  byFloor: { minSimilarity: number; loaded: LoadResult }[];
}

export interface SearchTrial {
  steps: Step[];
  closeup: Closeup;
}

function threadCounts(most: number): number[] {
  const counts = [8, 4, 2, 1].map((divisor) => Math.ceil(most / divisor));
  return [...new Set([0, 1, ...counts])];
}

async function measureStep(bed: Testbed, target: Target, pace: Pace, share: number): Promise<Step> {
  pace.announce(`Searching ${formatCell(bed.size)} entries`);
  const searching = { threads: target.threads, minScore: target.minSimilarity };
  const alone = { clients: 1, durationMs: pace.ms(TIME.single) };
  const inline = await bed.measure({ ...searching, threads: 0 }, alone);
  const pooled = await bed.measure({ ...searching, pooled: true }, alone);
  const loaded = await bed.measure(searching, { clients: target.concurrency, durationMs: pace.ms(share) });
  return { entries: bed.size, loaded, inlineMs: inline.p50Ms, pooledMs: pooled.p50Ms };
}

async function measureCloseup(
  bed: Testbed,
  step: Step,
  target: Target,
  pace: Pace,
): Promise<Omit<Closeup, 'memoryBytes'>> {
  const { threads, concurrency, minSimilarity } = target;
  const searching = { threads, minScore: minSimilarity };
  const loading = { clients: concurrency, durationMs: pace.ms(TIME.step) };
  const single = await bed.measure(searching, { ...loading, clients: 1 });
  const saturated =
    concurrency < SATURATING_CLIENTS
      ? await bed.measure(searching, { ...loading, clients: SATURATING_CLIENTS })
      : step.loaded;
  const steady = await measureSteady(target, saturated, pace, bed.searcher(searching));

  const byFloor = [];
  for (const minScore of [...new Set([minSimilarity, ...FLOORS])].sort((a, b) => a - b)) {
    pace.announce('Trying other similarity floors');
    const loaded = minScore === minSimilarity ? step.loaded : await bed.measure({ threads, minScore }, loading);
    byFloor.push({ minSimilarity: minScore, loaded });
  }
  const byThreads = [];
  for (const count of threadCounts(threads)) {
    pace.announce('Trying other thread counts');
    const loaded = count === threads ? step.loaded : await bed.measure({ ...searching, threads: count }, loading);
    byThreads.push({ threads: count, loaded });
  }
  return { ...step, single, saturated, steady, byThreads, byFloor };
}

/** Grows one index to the target's size, and then beyond while it meets the p99, measuring on the way. */
export async function trySearch(bed: Testbed, target: Target, mostEntries: number, pace: Pace): Promise<SearchTrial> {
  const memoryBefore = process.memoryUsage.rss();
  const timeIsUp = pace.allow(TIME.growing);
  const grow = (size: number): Promise<void> =>
    bed.grow(size, () => {
      pace.announce('Filling the index');
      return timeIsUp();
    });

  const steps: Step[] = [];
  const sizes = DIVISORS.map((divisor) => Math.round(target.entries / divisor));
  for (const size of sizes.filter((each) => each >= Math.min(SMALLEST_STEP, target.entries))) {
    await grow(size);
    if (bed.size === target.entries || timeIsUp()) break;
    steps.push(await measureStep(bed, target, pace, TIME.step));
  }
  let step = await measureStep(bed, target, pace, TIME.target);
  const memoryBytes = process.memoryUsage.rss() - memoryBefore;
  const closeup = { ...(await measureCloseup(bed, step, target, pace)), memoryBytes };
  steps.push(step);

  while (step.loaded.p99Ms <= target.p99Ms && bed.size < mostEntries && !timeIsUp()) {
    const farOff = step.loaded.p99Ms < target.p99Ms / 8;
    await grow(Math.min(mostEntries, bed.size * (farOff ? 4 : 2)));
    step = await measureStep(bed, target, pace, TIME.step);
    steps.push(step);
  }
  return { steps, closeup };
}
