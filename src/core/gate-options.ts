import { z } from 'zod';
import { messageOf } from './errors.js';

/** The strictest first. */
export const PROFILES = ['exact', 'strict', 'balanced', 'threshold'] as const;

export type Profile = (typeof PROFILES)[number];

const term = z.string().trim().min(1);

const pattern = z
  .string()
  .min(1)
  .superRefine((source, context) => {
    try {
      new RegExp(source, 'i');
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
    }
  });

/** The gate's share of the cache's options. */
export const gateOptions = {
  /** How much rewording may be served. `threshold` is cosine alone: a baseline, and not safe. */
  profile: z.enum(PROFILES).default('strict'),
  /** Your domain's words. A term may be several words long. */
  vocabulary: z
    .strictObject({
      /** Groups of terms that mean the same. */
      synonyms: z.array(z.array(term).min(2)).default([]),
      /** Names that must appear in both texts or in neither, whatever their letter case. */
      entities: z.array(term).default([]),
      /** Pairs of terms that never stand for each other. */
      opposites: z.array(z.tuple([term, term])).default([]),
    })
    .prefault({}),
  /** Regular expressions, matched without regard to case, for more questions whose answers decay. */
  volatilePatterns: z.array(pattern).default([]),
};

export type GateOptions = z.output<z.ZodObject<typeof gateOptions>>;

export type Vocabulary = GateOptions['vocabulary'];
