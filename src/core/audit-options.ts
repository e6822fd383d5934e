import { z } from 'zod';
import { httpUrl } from './fields.js';

const share = z.number().min(0).max(1);
const dollars = z.number().nonnegative();

/** US dollars per million tokens. `cachedInput` is for input that the provider read from its prompt cache. */
export const price = z.strictObject({ input: dollars, output: dollars, cachedInput: dollars.optional() });

export type Price = z.output<typeof price>;

/** Whether two answers tell a reader the same thing. */
export type Agreement = 'same' | 'different' | 'unsure';

/** Says whether the `cached` answer would have served `question` as well as the `fresh` one. */
export type AnswerJudge = (
  answers: { question: string; cached: string; fresh: string },
  signal: AbortSignal,
) => Agreement | Promise<Agreement>;

/** The audit's share of the cache's options. */
export const auditOptions = {
  /** In `shadow` every request goes to the model, and what the cache would have served is compared with its answer. */
  mode: z.enum(['serve', 'shadow']).default('serve'),
  audit: z
    .strictObject({
      /** The share of semantic hits that is also sent to the model, in the background, and compared. */
      share: share.default(0),
      /** The same for exact hits, which shows how often the model disagrees with itself. */
      exactShare: share.default(0),
      /** The most model calls that one process spends on audits in an hour, and again on the judge. */
      maxPerHour: z.int().positive().default(100),
      /** The false hits per semantic hit above which a namespace serves exact repeats only. */
      errorBudget: z.number().gt(0).lt(1).optional(),
      /** Decides what the local comparison is unsure of: an OpenAI-style chat endpoint, or your own function. */
      judge: z
        .union([
          z.custom<AnswerJudge>((value) => typeof value === 'function'),
          z.strictObject({ url: httpUrl, model: z.string().min(1), key: z.string().min(1).optional() }),
        ])
        .optional(),
    })
    .prefault({}),
  decisionLog: z
    .strictObject({
      /** How many decisions one process remembers. Feedback reaches back that far. */
      size: z.int().min(1).max(1_000_000).default(10_000),
      /** Without it, the log and all feedback hold no prompt and no answer. */
      text: z.boolean().default(true),
    })
    .prefault({}),
  /** By model name. They add to the list prices, and win over them. */
  prices: z.record(z.string().min(1), price).default({}),
};

/** The audit's share of the options that only the proxy takes. */
export const adminOptions = {
  /** Opens `/admin` and the dashboard's data to requests that bear it. */
  adminToken: z
    .string()
    .regex(/^[\x21-\x7e]{16,}$/, 'expected at least 16 ASCII characters, without spaces')
    .optional(),
};
