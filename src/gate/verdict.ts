import type { VetoReason } from '../core/reasons.js';
import type { Span } from '../text/term.js';

export type Verdict = { serve: true } | { serve: false; reason: VetoReason };

/** The reasons that stage 1 gives, one for each of its rules. */
export type Veto = Exclude<VetoReason, 'veto:unexplained'>;

/** One place where two texts differ. A side is missing where the other text only adds something. */
export interface Difference {
  a?: Span;
  b?: Span;
  harmless: boolean;
  /** What explains it (`typo`, `synonym`, …), or else the reason for which it is refused. */
  why: string;
}

export type Explanation = Verdict & {
  /** What decided. `profile` means that `exact` or `threshold` did, without reading the texts. */
  stage: 'profile' | 'veto' | 'alignment' | 'verifier';
  /** Every veto that fires; the first is the verdict's reason. */
  vetoes: Veto[];
  differences: Difference[];
  /** The verifier's confidence, from 0 to 1, where it was asked. */
  confidence?: number;
};

/** Parts of the gate to switch off, so that evaluation can measure what each one does. */
export interface Ablation {
  /** Rules of stage 1 that must not fire. The later stages still see the difference. */
  withoutVetoes?: readonly Veto[];
  /** Serves whatever passes stage 1. */
  withoutAlignment?: boolean;
  /** Refuses whatever alignment cannot explain. */
  withoutVerifier?: boolean;
}
