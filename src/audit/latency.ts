const BUCKETS_PER_DOUBLING = 4;
/** From a microsecond to over an hour. */
const BUCKETS = 32 * BUCKETS_PER_DOUBLING;

/** The time that the cache took to decide, by its decision; and the time that the model took to finish an answer. */
export type Timed = 'exact' | 'semantic' | 'miss' | 'model';

/** In milliseconds, to within a tenth. Null while there is nothing to count. */
export interface Latency {
  count: number;
  p50: number | null;
  p99: number | null;
}

/** Counts by the logarithm of a duration, which processes can add up. */
export type Histogram = number[];

export function noTimings(): Record<Timed, Histogram> {
  const empty = (): Histogram => new Array(BUCKETS).fill(0);
  return { exact: empty(), semantic: empty(), miss: empty(), model: empty() };
}

export function addTiming(histogram: Histogram, startedAt: number): void {
  const microseconds = Math.max(1, 1000 * (performance.now() - startedAt));
  (histogram[Math.min(BUCKETS - 1, Math.floor(BUCKETS_PER_DOUBLING * Math.log2(microseconds)))] as number)++;
}

export function latencyOf(histogram: Histogram): Latency {
  const count = histogram.reduce((sum, part) => sum + part, 0);
  const percentile = (share: number): number | null => {
    let seen = 0;
    const bucket = histogram.findIndex((part) => {
      seen += part;
      return seen >= share * count;
    });
    return count > 0 ? 2 ** ((bucket + 0.5) / BUCKETS_PER_DOUBLING) / 1000 : null;
  };
  return { count, p50: percentile(0.5), p99: percentile(0.99) };
}
