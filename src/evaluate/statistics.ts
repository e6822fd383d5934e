const Z_95 = 1.959964;

/** `k` of `n`, with its two-sided 95% Wilson interval. `value` is null where there was nothing to count. */
export interface Rate {
  k: number;
  n: number;
  value: number | null;
  low: number;
  high: number;
}

export function rate(k: number, n: number): Rate {
  if (n === 0) return { k, n, value: null, low: 0, high: 1 };
  const value = k / n;
  const widening = Z_95 ** 2 / n;
  const centre = (value + widening / 2) / (1 + widening);
  const margin = Math.sqrt(widening * (value * (1 - value) + widening / 4)) / (1 + widening);
  return { k, n, value, low: k === 0 ? 0 : centre - margin, high: k === n ? 1 : centre + margin };
}

export function count<T>(items: readonly T[], counts: (item: T) => unknown): number {
  return items.reduce((total, item) => total + (counts(item) ? 1 : 0), 0);
}

export function rateOf<T>(items: readonly T[], counts: (item: T) => unknown): Rate {
  return rate(count(items, counts), items.length);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** The fewest trials that, all without a failure, bring the interval's upper end down to `bound`. */
export function trialsNeeded(bound: number): number {
  return Math.ceil((Z_95 ** 2 * (1 - bound)) / bound);
}

/** The chance that a positive outscores a negative, a tie counting half. Null unless there are both. */
export function auc(positives: readonly number[], negatives: readonly number[]): number | null {
  if (positives.length === 0 || negatives.length === 0) return null;
  const ascending = Float64Array.from(negatives).sort();
  let below = 0;
  let notAbove = 0;
  let wins = 0;
  for (const score of Float64Array.from(positives).sort()) {
    while ((ascending[below] ?? Infinity) < score) below++;
    while ((ascending[notAbove] ?? Infinity) <= score) notAbove++;
    wins += (below + notAbove) / 2;
  }
  return wins / (positives.length * negatives.length);
}

/** The smallest value that at least this share of the values, from 0 to 1, do not exceed. */
export function percentile(values: ArrayLike<number>, share: number): number {
  // 0.07 * 100 is a hair over 7, which would round up to the next rank.
  const rank = Math.max(1, Math.ceil(share * values.length - 1e-9));
  return Float64Array.from(values).sort()[rank - 1] ?? Number.NaN;
}

export function median<T>(items: readonly T[], figure: (item: T) => number = Number): number {
  return percentile(items.map(figure), 0.5);
}
