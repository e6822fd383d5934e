/** Why the gate refused a candidate that similarity had nominated. */
export const VETO_REASONS = [
  'veto:numeric',
  'veto:identifier',
  'veto:polarity',
  'veto:entity',
  'veto:qualifier',
  'veto:order',
  'veto:temporal',
  'veto:unexplained',
] as const;

export type VetoReason = (typeof VETO_REASONS)[number];

/** The one list of reasons, shared by headers, metrics, logs and the library. It may grow. */
export const REASONS = [
  // Served
  'exact',
  'semantic',
  'consensus',
  'in_flight',
  // Looked up, and not served
  'cold',
  'expired',
  'too_old',
  'token_limit',
  'embedder_unavailable',
  'verifier_unavailable',
  'overloaded',
  'shadow',
  'spot_check',
  'error_budget',
  'reported_wrong',
  ...VETO_REASONS,
  'consensus:not_enough_candidates',
  'consensus:action_disagreement',
  'consensus:unsupported_argument',
  'consensus:unaccounted_term',
  'consensus:score_gap',
  'consensus:low_overlap',
  'side_effect',
  'repeated_step',
  'diverged',
  'voided',
  'guided',
  // Not looked up
  'volatile',
  'variety',
  'temperature',
  'regenerate',
  'credential_rejected',
  'policy',
  'no_cache',
  'no_credential',
  'no_tenant',
  'no_end_user',
  'server_state',
  'hosted_tool',
  'unsupported',
  'too_large',
  'store_unavailable',
  'internal_error',
  'passthrough',
] as const;

export type Reason = (typeof REASONS)[number];

export type Status = 'HIT' | 'MISS' | 'COALESCED' | 'BYPASS';

/** Whether the answer was made for another question, and so could be wrong. */
export const isInexactHit = (reason: Reason): boolean => reason === 'semantic' || reason === 'consensus';
