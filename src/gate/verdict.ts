import type { VetoReason } from '../core/reasons.js';
import type { Span } from '../text/term.js';
import type { RuleName } from './vetoes/index.js';

export type Refusal = VetoReason | 'verifier_unavailable';

/** What decided. `profile` means that `exact` or `threshold` did, without reading the texts. */
export type Stage = 'profile' | 'normal form' | 'veto' | 'verifier';

/** The candidate to serve, or else why the best one was refused. */
export type Choice = { index: number; stage: Stage } | { reason: Refusal };

/** One place where two texts differ. A side is missing where the other text only adds something. */
export interface Difference {
  a?: Span;
  b?: Span;
  harmless: boolean;
  /** In plain words. */
  why: string;
}

export type Explanation = ({ serve: true } | { serve: false; reason: Refusal }) & {
  stage: Stage;
  /** In plain words. */
  why: string;
  differences: Difference[];
  /** The verifier's confidence, from 0 to 1, where it was asked. */
  confidence?: number;
};

/** Parts of the gate to switch off, so that evaluation can measure what each one does. */
export interface Ablation {
  /** In place of `HARD_VETOES`. */
  hard?: readonly RuleName[];
  /** The rules with these reasons do not fire. */
  withoutVetoes?: readonly VetoReason[];
  /** In place of the verifier, serves or refuses all that no hard veto blocks. */
  withoutVerifier?: 'serve' | 'refuse';
}
