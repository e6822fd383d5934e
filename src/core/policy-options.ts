import { z } from 'zod';
import { label, seconds } from './fields.js';
import { PROFILES } from './gate-options.js';
import { matcherOf } from './globs.js';

export const volatility = z.enum(['deny', 'ttl', 'allow']);

const glob = label.min(1).transform((text) => matcherOf([text]));

/** Other options for a part of the traffic. The first that matches wins, and `*` stands for any text. */
export const policies = z.array(
  z.strictObject({
    match: z.strictObject({ model: glob.optional(), namespace: glob.optional() }),
    profile: z.enum(PROFILES).optional(),
    ttl: seconds.optional(),
    volatility: volatility.optional(),
    cache: z.boolean().optional(),
  }),
);
