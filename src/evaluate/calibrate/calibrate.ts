import type { Settings } from '../../core/options.js';
import { Lab } from '../lab.js';
import { requestsOfPairs, type Trial, tryPairs } from '../pair-trials.js';
import type { Pair, PairSet } from '../pairs.js';
import type { Progress } from '../progress.js';
import { auc, count, rateOf } from '../statistics.js';
import { Curve, FLOORS, type OperatingPoint } from './operating-point.js';
import { type Recommendation, recommend } from './recommend.js';

const LAMBDAS = [1, 10, 100, Infinity];
const PROFILES = ['threshold', 'strict', 'balanced'] as const;
const NO_FLOOR = -1;
export const ADVERSARIAL_OVERLAP = 0.6;
const BINS = 20;

const words = new Intl.Segmenter('en', { granularity: 'word' });
/** Enough to tell how alike two texts look; the segmenter is slow on long ones. */
const OVERLAP_REACH = 4000;

export interface Calibration {
  embedder: string;
  pairs: { reuse: number; distinct: number; adversarial: number; heldBack: number; repeats: number; bundled: boolean };
  /** How well similarity alone ranks reuse pairs above distinct ones. */
  auc: { overall: number | null; adversarial: number | null };
  /** The share of each label's pairs whose similarity is within a bin around `similarity`. */
  distribution: { similarity: number; reuse: number | null; distinct: number | null }[];
  /** These and the next two are measured on the held-back half. */
  current: OperatingPoint[];
  best: ({ lambda: number | 'infinity' } & OperatingPoint)[];
  curves: { profile: string; minSimilarity: number; hitRate: number | null; falsePositiveRate: number | null }[];
  recommendation: Recommendation | null;
}

function wordsOf(text: string): Set<string> {
  const segments = [...words.segment(text.slice(0, OVERLAP_REACH).toLowerCase())];
  return new Set(segments.filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment));
}

/** A distinct pair that looks like a repeat. Words decide, not the embedder, which is what is being measured. */
function isAdversarial({ a, b, reuse }: Pair): boolean {
  if (reuse) return false;
  const [first, second] = [wordsOf(a), wordsOf(b)];
  const shared = count([...first], (word) => second.has(word));
  return shared >= ADVERSARIAL_OVERLAP * (first.size + second.size - shared);
}

function describeSimilarity(
  trials: readonly Trial[],
  set: PairSet,
): Pick<Calibration, 'pairs' | 'auc' | 'distribution'> {
  const scores = (keep: (pair: Pair) => boolean): number[] =>
    trials.filter(({ pair }) => keep(pair)).map(({ similarity }) => similarity);
  const [reuse, distinct] = [scores((pair) => pair.reuse), scores((pair) => !pair.reuse)];
  const adversarial = scores(isAdversarial);
  const shareIn = (bin: number, among: number[]): number | null =>
    rateOf(among, (score) => Math.min(BINS - 1, Math.max(0, Math.floor(score * BINS))) === bin).value;
  return {
    pairs: {
      reuse: reuse.length,
      distinct: distinct.length,
      adversarial: adversarial.length,
      heldBack: count(set.pairs, ({ part }) => part === 'held-out'),
      repeats: set.repeats,
      bundled: set.bundled,
    },
    auc: { overall: auc(reuse, distinct), adversarial: auc(reuse, adversarial) },
    distribution: Array.from({ length: BINS }, (_, bin) => ({
      similarity: (bin + 0.5) / BINS,
      reuse: shareIn(bin, reuse),
      distinct: shareIn(bin, distinct),
    })),
  };
}

export interface Target {
  maxFalseHitRate?: number | undefined;
  /** Chooses among this profile's floors alone. */
  profile?: string | undefined;
}

export async function calibrate(
  settings: Settings,
  set: PairSet,
  { maxFalseHitRate, profile: wanted }: Target,
  progress: Progress,
): Promise<Calibration> {
  const lab = await Lab.open(settings, requestsOfPairs(set.pairs), progress);
  const curves: Curve[] = [];
  let trials: Trial[] = [];
  for (const profile of PROFILES) {
    trials = await tryPairs(lab, set.pairs, { profile, minSimilarity: NO_FLOOR });
    curves.push(new Curve(profile, trials));
  }
  // Cosine alone can pass on pairs that happen to hold no near miss, and would fail on the first one it met.
  const eligible = curves.filter(({ profile }) => (wanted ? profile === wanted : profile !== 'threshold'));
  return {
    embedder: lab.embedderName,
    ...describeSimilarity(trials, set),
    current: curves.map((curve) => curve.heldBack(lab.floorOf(curve.profile))),
    best: curves.flatMap((curve) =>
      LAMBDAS.map((lambda) => ({
        lambda: Number.isFinite(lambda) ? lambda : ('infinity' as const),
        ...curve.heldBack(curve.bestFloor(lambda)),
      })),
    ),
    curves: curves.flatMap((curve) =>
      FLOORS.map((minSimilarity) => {
        const { profile, hitRate, falsePositivesPerDistinctPair: wrong } = curve.heldBack(minSimilarity);
        return { profile, minSimilarity, hitRate: hitRate.value, falsePositiveRate: wrong.value };
      }),
    ),
    recommendation: maxFalseHitRate === undefined ? null : recommend(eligible, set.pairs, maxFalseHitRate),
  };
}
