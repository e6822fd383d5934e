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
export const REASONS = ['exact', 'semantic', 'cold', 'volatile', ...VETO_REASONS] as const;

export type Reason = (typeof REASONS)[number];
