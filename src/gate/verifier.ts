export type VerifiedProfile = 'strict' | 'balanced';

export interface Score {
  /** Whether it reaches the profile's threshold. */
  passes: boolean;
  /** That one answer serves both texts, from 0 to 1. There is none for a pair that the model cannot read in full. */
  confidence?: number;
}

/** The trained model that decides what the normal form and the vetoes leave open. */
export interface Verifier {
  /** Scores the candidates in order, and may stop at one that passes. Gives nothing if it fails or is late. */
  verify(
    question: string,
    candidates: readonly string[],
    principal: string,
    profile: VerifiedProfile,
  ): Promise<(Score | undefined)[] | undefined>;
}
