import type { Language } from '../text/language.js';
import type { Reading } from '../text/term.js';
import { type Alignment, align } from './align.js';
import { describe } from './differences.js';
import { type Matching, match } from './match.js';
import { compareOrder, type Order } from './order.js';
import type { Ablation, Explanation, Verdict } from './verdict.js';
import { type Objection, objections } from './vetoes.js';

/** Two readings after stages 1 and 2. */
export interface Comparison {
  matching: Matching;
  order: Order;
  objections: Objection[];
  alignment: Alignment;
}

/** Stage 3: its confidence that a rewording is harmless, and how much is enough. */
export interface Verification {
  confidence(comparison: Comparison): number | undefined;
  enough: number;
}

export type Ruling = Verdict & Pick<Explanation, 'stage' | 'confidence'>;

/** Decides from two texts alone whether one answer serves both. */
export class Gate {
  readonly #language: Language;
  readonly #verification: Verification | undefined;
  readonly #ablation: Ablation;

  constructor(language: Language, verification?: Verification, ablation: Ablation = {}) {
    this.#language = language;
    this.#verification = ablation.withoutVerifier ? undefined : verification;
    this.#ablation = ablation;
  }

  compare(a: Reading, b: Reading): Comparison {
    // Matching tells terms apart by identity, so a reading cannot stand on both sides.
    const matching = match(a, a === b ? { ...b, terms: b.terms.map((term) => ({ ...term })) } : b, this.#language);
    const order = compareOrder(matching);
    const raised = objections(matching, order, this.#language);
    const heard = raised.filter(({ veto }) => !this.#ablation.withoutVetoes?.includes(veto));
    return { matching, order, objections: heard, alignment: align(matching, order) };
  }

  /** Stages 1 and 2. Only a refusal at `alignment` is worth taking to the verifier. */
  screen({ objections: [objection], alignment }: Comparison): Ruling {
    if (objection) return { serve: false, reason: objection.veto, stage: 'veto' };
    if (this.#ablation.withoutAlignment) return { serve: true, stage: 'veto' };
    if (alignment.explained) return { serve: true, stage: 'alignment' };
    return { serve: false, reason: 'veto:unexplained', stage: 'alignment' };
  }

  /** All three stages. */
  rule(comparison: Comparison): Ruling {
    const ruling = this.screen(comparison);
    if (ruling.serve || ruling.stage === 'veto' || !this.#verification) return ruling;
    const confidence = this.#verification.confidence(comparison);
    if (confidence === undefined) return ruling;
    const verdict: Verdict = confidence > this.#verification.enough ? { serve: true } : ruling;
    return { ...verdict, stage: 'verifier', confidence };
  }

  explain(comparison: Comparison): Explanation {
    const ruling = this.rule(comparison);
    const { matching, order, objections: heard, alignment } = comparison;
    const differences = describe(matching, order, heard, alignment, ruling.serve && ruling.stage === 'verifier');
    return { ...ruling, vetoes: heard.map(({ veto }) => veto), differences };
  }
}
