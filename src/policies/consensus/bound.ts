const BISECTIONS = 30;
/** The error rates that the test bets on, as shares of the rate that it tries to rule out. */
const BETS = [0.1, 0.3, 0.5];

/**
 * How much likelier `wrong` errors in `trials` are under the bets than under `rate`. If the true rate is `rate` or more,
 * this ever reaches 1 / risk with a chance of at most `risk` (Ville's inequality), however often it is looked at.
 */
function odds(wrong: number, trials: number, rate: number): number {
  const logOdds = (bet: number): number =>
    wrong * Math.log(bet) + (trials - wrong) * (Math.log1p(-bet * rate) - Math.log1p(-rate));
  return BETS.reduce((sum, bet) => sum + Math.exp(logOdds(bet)), 0) / BETS.length;
}

export const isProvenUnder = (rate: number, wrong: number, trials: number, risk: number): boolean =>
  odds(wrong, trials, rate) * risk >= 1;

/** The lowest error rate that the counts prove to be an upper bound. */
export function upperBound(wrong: number, trials: number, risk: number): number {
  let [unproven, proven] = [0, 1];
  for (let step = 0; step < BISECTIONS; step++) {
    const middle = (unproven + proven) / 2;
    if (isProvenUnder(middle, wrong, trials, risk)) proven = middle;
    else unproven = middle;
  }
  return proven;
}

/** How many more trials would prove `rate` if errors went on as so far. Nothing, if no number would. */
export function trialsToProve(rate: number, wrong: number, trials: number, risk: number): number | undefined {
  for (let total = Math.max(trials, 1); total < 1e7; total = Math.ceil(total * 1.02)) {
    if (isProvenUnder(rate, (wrong / Math.max(trials, 1)) * total, total, risk)) return total - trials;
  }
  return undefined;
}
