import { z } from 'zod';
import { label, seconds } from './fields.js';

/** From the safest to the most dangerous. */
export const EFFECTS = ['read', 'replay_safe_write', 'external_write'] as const;

export type Effect = (typeof EFFECTS)[number];

/** How many neighbours may vote. */
export const MOST_VOTERS = 10;

const share = z.number().min(0).max(1);
const tools = z.record(z.string().min(1), z.enum(EFFECTS));

const replay = z.strictObject({
  /** `decyra` is the published rule. It ignores arguments, so it is a baseline and not safe. */
  rule: z.enum(['default', 'decyra']).optional(),
  topK: z.int().min(1).max(MOST_VOTERS).optional(),
  minScore: share.optional(),
  requiredAgreement: share.gt(0.5).optional(),
  /** `false` never lets the same words about another entity stand in for missing votes. */
  templates: z.boolean().optional(),
  /** Two votes are enough when the best score exceeds this. */
  confidentScore: share.optional(),
  /** Refuses when the first score exceeds the second by more than this. */
  maxScoreGap: share.optional(),
  /** The share of their words that every two voters must have in common. */
  minVoterOverlap: share.optional(),
  /** Where the tool is agreed and its arguments are not, asks the model a shorter question. */
  guided: z.boolean().optional(),
});

export type ReplayOptions = z.output<typeof replay>;

/** What can be changed while the cache runs. */
export const replayOptions = {
  /** What each tool does. A call to a tool that is not listed is never replayed. */
  tools: tools.default({}),
  replay: replay.default({}),
  /** By namespace, what differs for one agent. */
  agents: z.record(label.min(1), z.strictObject({ tools: tools.optional(), replay: replay.optional() })).default({}),
};

export type ReplaySettings = z.output<z.ZodObject<typeof replayOptions>>;

/** The agents' share of the cache's options. */
export const agentOptions = { ...replayOptions, trajectoryTtl: seconds.default(300) };
