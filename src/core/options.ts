import { z } from 'zod';
import { agentOptions } from './agent-options.js';
import { auditOptions } from './audit-options.js';
import type { Notify } from './breaker.js';
import { consensusOption } from './consensus.js';
import { httpUrl, label, milliseconds, seconds } from './fields.js';
import { gateOptions } from './gate-options.js';
import { isObject } from './json.js';
import { policies, volatility } from './policy-options.js';

const MEBIBYTE = 2 ** 20;

/** Turns texts into vectors. Vectors made under two different ids are never compared. */
export interface Embedder {
  readonly id: string;
  readonly dimensions: number;
  /** One vector for each text, in order. Leave it out when every request brings its own `vector`. */
  embed?(texts: string[], signal: AbortSignal): Promise<ArrayLike<number>[]> | ArrayLike<number>[];
}

const pattern = z
  .string()
  .min(1)
  .transform((source, context) => {
    try {
      return new RegExp(source, 'dgm');
    } catch (error) {
      context.addIssue({ code: 'custom', message: (error as Error).message });
      return z.NEVER;
    }
  });

const isEmbedder = (value: unknown): boolean =>
  typeof value === 'string'
    ? /^(?:hashed|local|local:.+|openai:.+)$/.test(value)
    : isObject(value) &&
      label.min(1).safeParse(value.id).success &&
      z.int().positive().safeParse(value.dimensions).success &&
      (value.embed === undefined || typeof value.embed === 'function');

/** The options that the library and the proxy share. Durations are in seconds unless the name ends in `Ms`. */
export const cacheOptions = z.strictObject({
  /** `memory`, or the path of an SQLite file. */
  store: z.string().min(1).default('memory'),
  /** Where entries are looked up: in each process's `memory`, or in a Postgres `store` that has pgvector. */
  index: z.enum(['memory', 'store']).default('memory'),
  storeTimeoutMs: milliseconds.default(1000),
  /** `local`, `local:FOLDER`, `hashed`, `openai:MODEL`, or your own. */
  embedder: z
    .custom<string | Embedder>(isEmbedder, {
      error: 'expected local, local:FOLDER, hashed, openai:MODEL or { id, dimensions, embed }',
    })
    .default('local'),
  /** The base URL, with its `/v1`, for `openai:MODEL`. */
  embedderUrl: httpUrl.optional(),
  embedderKey: z.string().min(1).optional(),
  embedderTimeoutMs: milliseconds.default(2000),
  /** Where downloaded models are kept. */
  modelDirectory: z.string().min(1).optional(),
  /** For search and the local models. The default is the number of cores available. */
  threads: z.int().min(1).max(256).optional(),
  ...gateOptions,
  ...agentOptions,
  ...auditOptions,
  /** Serves the answer that a request's neighbours all got, once its scope has proved that this errs seldom enough. */
  consensus: consensusOption,
  /** The cosine under which an entry is not even a candidate. The default depends on embedder and profile. */
  minSimilarity: z.number().min(-1).max(1).optional(),
  ttl: seconds.default(86_400),
  maxEntries: z.int().positive().default(100_000),
  /** A larger answer is delivered, but not stored. */
  maxEntryBytes: z
    .int()
    .positive()
    .default(2 * MEBIBYTE),
  /** How much of one stream is held for followers and slow readers. A longer one is delivered, but not stored. */
  maxStreamBytes: z
    .int()
    .positive()
    .default(16 * MEBIBYTE),
  /** What to do with questions whose answers decay. */
  volatility: volatility.default('deny'),
  volatileTtl: seconds.default(60),
  /** A request that sets a higher temperature bypasses the cache. */
  maxTemperature: z.number().nonnegative().default(1),
  policies: policies.default([]),
  singleFlight: z.boolean().default(true),
  /** How the question is found in a long prompt; `false` takes the whole prompt. */
  questionExtraction: z
    .union([
      z.literal(false),
      z.strictObject({ minLength: z.int().nonnegative().default(300), patterns: z.array(pattern).default([]) }),
    ])
    .prefault({}),
  /** By name, patterns for the parts of a system prompt that must not split the cache, such as a date. */
  variables: z.record(z.string().min(1), pattern).default({}),
  /** What a retrieved passage looks like in a prompt. The same passages then match in any order. */
  passages: z.strictObject({ pattern }).optional(),
  /** Receives what an operator should know, such as a failing embedder. The default writes to standard error. */
  onNotice: z.custom<Notify>((value) => typeof value === 'function', { error: 'expected a function' }).optional(),
});

export type Settings = z.output<typeof cacheOptions>;
