import type { Profile } from '../../core/gate-options.js';
import type { Trial } from '../pair-trials.js';
import { count, type Rate, rate } from '../statistics.js';

const STEPS = 200;

/** Highest first, so that of two floors that do equally well the safer is met first. */
export const FLOORS = [0.999, ...Array.from({ length: STEPS }, (_, step) => (STEPS - 1 - step) / STEPS)];

/** A null floor stands for the semantic layer switched off. */
interface Setting {
  profile: Profile;
  minSimilarity: number | null;
}

/** What a setting does on a set of pairs. */
export interface OperatingPoint extends Setting {
  /** Of the reuse pairs, those served. */
  hitRate: Rate;
  /** Reuse pairs served whose texts differ, which the exact layer would not have had. */
  hitsBeyondExact: number;
  falsePositivesPerDistinctPair: Rate;
  falseHitsPerSemanticHit: Rate;
}

/** Takes trials made without a floor. Raising the floor only takes candidates away, so they need not be made again. */
function operatingPoint(trials: readonly Trial[], { profile, minSimilarity }: Setting): OperatingPoint {
  const exact = trials.filter(({ reason }) => reason === 'exact');
  const semantic = trials.filter(
    ({ reason, similarity }) => reason === 'semantic' && similarity >= (minSimilarity ?? Infinity),
  );
  const reusable = (among: readonly Trial[]): number => count(among, ({ pair }) => pair.reuse);
  const hitsBeyondExact = reusable(semantic);
  const falseHits = semantic.length - hitsBeyondExact;
  return {
    profile,
    minSimilarity,
    hitRate: rate(reusable(exact) + hitsBeyondExact, reusable(trials)),
    hitsBeyondExact,
    falsePositivesPerDistinctPair: rate(falseHits, trials.length - reusable(trials)),
    falseHitsPerSemanticHit: rate(falseHits, semantic.length),
  };
}

/** One profile's trials, in the half that chooses settings and the half that checks them. */
export class Curve {
  readonly profile: Profile;
  /** On the tuning half, one for each floor. */
  readonly tuning: OperatingPoint[];
  readonly #heldBack: Trial[];

  constructor(profile: Profile, trials: readonly Trial[]) {
    const tuningTrials = trials.filter(({ pair }) => pair.part === 'tune');
    this.profile = profile;
    this.tuning = FLOORS.map((minSimilarity) => operatingPoint(tuningTrials, { profile, minSimilarity }));
    this.#heldBack = trials.filter(({ pair }) => pair.part === 'held-out');
  }

  heldBack(minSimilarity: number | null): OperatingPoint {
    return operatingPoint(this.#heldBack, { profile: this.profile, minSimilarity });
  }

  /** The floor that saves most calls when a wrong answer costs `lambda` of them; null if none saves any. */
  bestFloor(lambda: number): number | null {
    let best = { minSimilarity: null as number | null, worth: 0 };
    for (const { minSimilarity, hitsBeyondExact, falseHitsPerSemanticHit: wrong } of this.tuning) {
      const worth = hitsBeyondExact - (wrong.k > 0 ? lambda * wrong.k : 0);
      if (worth > best.worth) best = { minSimilarity, worth };
    }
    return best.minSimilarity;
  }
}
