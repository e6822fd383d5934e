import { z } from 'zod';

export const DEFAULT_CONSENSUS_BUDGET = 0.01;

/** It has no default, since setting it also lets a scope with one dominant answer be served. */
export const consensusOption = z
  .union(
    [z.literal(false), z.strictObject({ errorBudget: z.number().gt(0).lt(1).default(DEFAULT_CONSENSUS_BUDGET) })],
    { error: 'expected false, or { errorBudget } with a share between 0 and 1, such as 0.01' },
  )
  .optional();

/** How far one scope has come in proving that neighbours' answers may serve it. */
export interface ConsensusScope {
  scope: string;
  namespace: string;
  model: string;
  /**
   * `suspended`: the rule is within the budget, but takes over 3% of one answer's requests.
   * `needs_consent`: one answer has over 90% of the requests, and `consensus` was not set.
   */
  state: 'measuring' | 'serving' | 'suspended' | 'needs_consent';
  /** The rule in force, or else the nearest to its proof. It would have been wrong in `k` of its `n` trials. */
  rule: string;
  k: number;
  n: number;
  /** An upper bound on its error, at 95%, however often it is looked at. */
  bound: number;
  errorBudget: number;
  /** About how many more requests its proof takes. Null if it errs too often ever to be proved. */
  moreRequests: number | null;
  /** Since the last drift: the requests that the figures stand for, and their different answers. */
  requests: number;
  answers: number;
  /** How often the answers changed, so that the proof began again. */
  drifts: number;
}
