import type { Agreement } from '../core/audit-options.js';

/** The chance of error that every interval and every test here allows itself. */
export const RISK = 0.05;
const BISECTIONS = 40;

export type Agreements = Record<Agreement, number>;

export const noAgreements = (): Agreements => ({ same: 0, different: 0, unsure: 0 });

/** `k` of `n` comparisons found different answers. The 95% interval holds however often it is looked at. */
export interface MeasuredRate {
  k: number;
  n: number;
  /** Null while there is nothing to count. */
  value: number | null;
  low: number;
  high: number;
  /** Those of the `n` that nobody has decided. They are not among the `k`. */
  unsure: number;
  /** The interval's upper end, should all of them be different. */
  worstCase: number;
}

/**
 * The rate furthest from k/n, toward `edge`, that the counts do not rule out. The Krichevsky–Trofimov mixture is
 * within 2√n of the best likelihood, and by Ville's inequality it seldom ever beats the true rate's by 1/RISK.
 */
function bound(k: number, n: number, edge: 0 | 1): number {
  if (k === n * edge) return edge;
  const logLikelihood = (rate: number): number =>
    (k > 0 ? k * Math.log(rate) : 0) + (k < n ? (n - k) * Math.log1p(-rate) : 0);
  const least = logLikelihood(k / n) - Math.log((2 * Math.sqrt(n)) / RISK);
  let inside = k / n;
  let outside: number = edge;
  for (let step = 0; step < BISECTIONS; step++) {
    const middle = (inside + outside) / 2;
    if (logLikelihood(middle) >= least) inside = middle;
    else outside = middle;
  }
  return outside;
}

export function measuredRate({ same, different: k, unsure: undecided }: Agreements): MeasuredRate {
  // A verdict may outlast the saved figures that counted its hit as unsure.
  const unsure = Math.max(0, undecided);
  const n = same + k + unsure;
  const value = n > 0 ? k / n : null;
  return { k, n, value, low: bound(k, n, 0), high: bound(k, n, 1), unsure, worstCase: bound(k + unsure, n, 1) };
}
