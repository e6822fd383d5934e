import type { Comparison } from '../gate.js';
import { isCloseRewording, isLoneSwap } from './closeness.js';
import { type Doubt, doubtsOf } from './features.js';
import { areInstructions } from './mood.js';
import type { Relations } from './relations.js';
import { isWithinRemit } from './remit.js';

/** A lone swap of words is doubted three times over. train_verifier.py reports with the same power. */
const LONE_SWAP_POWER = 3;

/** One hidden layer. Each of its rows ends with a bias. */
interface Network {
  hidden: number[][];
  output: number[];
  bias: number;
}

/** What scripts/gate/train_verifier.py writes. */
export interface Weights {
  networks: Record<Doubt['kind'], Network>;
  words: Record<string, number>;
  /** The confidence that each profile asks for. */
  enough: Record<'strict' | 'balanced', number>;
}

/**
 * Stage 3. Each doubt gets its own chance of being harmless, and the chances are multiplied: one decisive word
 * sinks a pair, however long the texts and however alike the rest.
 */
export class Verifier {
  readonly #relations: Relations;
  readonly #networks: Weights['networks'];
  readonly #words: Map<string, number>;
  readonly #strict: boolean;
  readonly enough: number;

  constructor(relations: Relations, weights: Weights, profile: keyof Weights['enough']) {
    this.#relations = relations;
    this.#networks = weights.networks;
    this.#words = new Map(Object.entries(weights.words));
    this.#strict = profile === 'strict';
    this.enough = weights.enough[profile];
  }

  confidence(comparison: Comparison): number | undefined {
    if (!isWithinRemit(comparison, this.#relations)) return undefined;
    const mustBeClose = this.#strict || areInstructions(comparison.matching);
    if (mustBeClose && !isCloseRewording(comparison, this.#relations)) return undefined;
    const doubts = doubtsOf(comparison, this.#relations);
    const confidence = doubts.reduce((chance, doubt) => chance * this.#harmlessness(doubt), 1);
    return isLoneSwap(comparison) ? confidence ** LONE_SWAP_POWER : confidence;
  }

  #harmlessness({ kind, features, word = '', closed }: Doubt): number {
    const own = this.#words.get(word);
    if (closed && own === undefined) return 0;
    const { hidden, output, bias } = this.#networks[kind];
    let harm = bias + (own ?? 0);
    hidden.forEach((row, unit) => {
      let activation = row[features.length] as number;
      for (let at = 0; at < features.length; at++) activation += (row[at] as number) * (features[at] as number);
      if (activation > 0) harm += activation * (output[unit] as number);
    });
    return 1 / (1 + Math.exp(harm));
  }
}
