import type { Pair } from '../pairs.js';
import { percent } from '../report/format.js';
import { count, trialsNeeded } from '../statistics.js';
import type { Curve, OperatingPoint } from './operating-point.js';

/** Without pairs of both kinds in both halves, any setting looks safe. */
const FEWEST_OF_A_LABEL = 10;

export type Recommendation = { maxFalseHitRate: number; message: string } & (
  | { verdict: 'configure'; heldBack: OperatingPoint }
  | { verdict: 'leave-off' | 'too-few-pairs'; heldBack: OperatingPoint | null }
);

const boundOf = (point: OperatingPoint): number => point.falseHitsPerSemanticHit.high;

/** More hits narrow the bound, so by that alone a bolder profile that was lucky would pass for the safer one. */
const boldnessOf = ({ profile }: Curve): number => (profile === 'strict' ? 0 : 1);

/** Judged on the tuning half: the safest setting first, then each that buys more hits with more risk. */
function bySafety(curves: readonly Curve[]): { curve: Curve; minSimilarity: number | null }[] {
  const all = curves.flatMap((curve) => curve.tuning.map((point) => ({ curve, point })));
  let mostHits = 0;
  return all
    .sort((a, b) => boldnessOf(a.curve) - boldnessOf(b.curve) || boundOf(a.point) - boundOf(b.point))
    .flatMap(({ curve, point: { hitsBeyondExact, minSimilarity } }) => {
      if (hitsBeyondExact <= mostHits) return [];
      mostHits = hitsBeyondExact;
      return [{ curve, minSimilarity }];
    });
}

function shortage(pairs: readonly Pair[]): string | undefined {
  for (const part of ['tune', 'held-out'] as const) {
    for (const reuse of [true, false]) {
      const found = count(pairs, (pair) => pair.part === part && pair.reuse === reuse);
      if (found >= FEWEST_OF_A_LABEL) continue;
      const half = part === 'tune' ? 'tuning' : 'held-back';
      return `The ${half} half has ${found} ${reuse ? 'reuse' : 'distinct'} pairs, and needs at least ${FEWEST_OF_A_LABEL}.`;
    }
  }
  return undefined;
}

function evidence({ profile, minSimilarity, falseHitsPerSemanticHit: { k, n, high } }: OperatingPoint): string {
  return `${profile} with minSimilarity ${minSimilarity} made ${k} false hits in ${n} semantic hits on the held-back pairs (upper bound ${percent(high)})`;
}

/**
 * Tries settings on the held-back half in an order fixed beforehand, and stops at the first that fails. Trying them
 * all and keeping the best would find one that passes by luck.
 */
export function recommend(curves: readonly Curve[], pairs: readonly Pair[], maxFalseHitRate: number): Recommendation {
  const target = percent(maxFalseHitRate);
  const tooFew = (why: string, heldBack: OperatingPoint | null): Recommendation => {
    const message = `Too few pairs to show a false-hit rate of at most ${target}. ${why}`;
    return { verdict: 'too-few-pairs', maxFalseHitRate, message, heldBack };
  };
  const leaveOff = (why: string, heldBack: OperatingPoint | null): Recommendation => {
    const message = `Leave the semantic layer off (--profile exact) for a false-hit rate of at most ${target}. ${why}`;
    return { verdict: 'leave-off', maxFalseHitRate, message, heldBack };
  };
  const missing = shortage(pairs);
  if (missing) return tooFew(missing, null);

  const points = bySafety(curves).map(({ curve, minSimilarity }) => curve.heldBack(minSimilarity));
  const firstFailure = points.findIndex((point) => boundOf(point) > maxFalseHitRate);
  const chosen = (firstFailure < 0 ? points : points.slice(0, firstFailure)).at(-1);
  if (chosen) {
    const message = `For a false-hit rate of at most ${target}: ${evidence(chosen)}.`;
    return { verdict: 'configure', maxFalseHitRate, message, heldBack: chosen };
  }

  const [safest] = points;
  if (!safest) return leaveOff('No setting serves a pair that the exact layer would not.', null);
  const { n, value, low } = safest.falseHitsPerSemanticHit;
  const needed = trialsNeeded(maxFalseHitRate);
  const couldHaveShown = count(pairs, ({ part, reuse }) => part === 'held-out' && reuse) >= needed;
  const found = `At its safest, ${evidence(safest)}.`;
  if (low > maxFalseHitRate || (couldHaveShown && (value ?? 1) > maxFalseHitRate)) return leaveOff(found, safest);
  const remedy =
    n < needed ? `Even without a false hit, it takes ${needed} hits.` : 'More pairs would narrow the bound.';
  return tooFew(`${found} ${remedy}`, safest);
}
