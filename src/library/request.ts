import { z } from 'zod';
import type { EntryFilter, EntryKind } from '../core/entry.js';
import { label, seconds } from '../core/fields.js';
import { isObject } from '../core/json.js';
import { parse } from '../core/parse.js';
import type { Answer, Request } from '../core/request.js';
import type { Entries } from '../entries/entries.js';
import { checkVector } from '../search/vector.js';
import { readContext } from './context.js';
import { inspectValue } from './value.js';

const CACHED_KINDS: EntryKind[] = ['answer', 'decision', 'trajectory', 'embedding'];

export interface CacheRequest<Value = unknown> {
  /** Whose request this is. Nothing is ever shared between principals. */
  principal: string;
  /** The only part of a request that may be reworded. */
  prompt: string;
  /** Everything else that shapes the answer, as JSON: model, history, settings. It must match exactly. */
  context?: unknown;
  /** The system prompt. It matches exactly too, but for the parts declared as `variables`. */
  system?: string | undefined;
  namespace?: string | undefined;
  /** In seconds, for the entry that this request stores. */
  ttl?: number | undefined;
  /** In seconds: an older entry is not served. */
  maxAge?: number | undefined;
  /** Labels for `invalidate`, on the entry that this request stores. */
  tags?: readonly string[] | undefined;
  /** The prompt's vector, as the cache's embedder would make it. */
  vector?: Float32Array | readonly number[] | undefined;
  shouldStore?: ((value: Value) => boolean | Promise<boolean>) | undefined;
}

/** Selects the entries that meet every condition given. */
export interface InvalidationFilter {
  /** An `entryId`. */
  id?: string;
  principal?: string;
  namespace?: string;
  model?: string;
  tag?: string;
  /** Must be said to delete every answer, so that an empty filter cannot do it by accident. */
  all?: true;
}

const requestSchema = z.strictObject({
  principal: label.min(1),
  prompt: z.string(),
  context: z.unknown().optional(),
  system: z.string().optional(),
  namespace: label.min(1).optional(),
  ttl: seconds.optional(),
  maxAge: z.number().nonnegative().optional(),
  tags: z.array(label.min(1)).optional(),
  vector: z
    .custom<ArrayLike<number>>((value) => value instanceof Float32Array || Array.isArray(value), {
      error: 'expected a Float32Array or an array of numbers',
    })
    .optional(),
  shouldStore: z.custom((value) => typeof value === 'function', { error: 'expected a function' }).optional(),
});

const condition = label.min(1).exactOptional();

const filterSchema = z
  .strictObject({
    id: condition,
    principal: condition,
    namespace: condition,
    model: condition,
    tag: condition,
    all: z.literal(true).exactOptional(),
  })
  .refine((filter) => Object.keys(filter).length > 0, 'give id, principal, namespace, model or tag, or { all: true }');

/** `form` keeps a whole value and a list of chunks from standing in for each other. */
export function readRequest(input: unknown, form: 'value' | 'stream', dimensions: number | undefined): Request {
  const { context, vector: numbers, ...request } = parse(requestSchema, input, 'INVALID_REQUEST', 'request');
  const vector = numbers && Float32Array.from(numbers);
  if (vector) checkVector(vector, dimensions ?? vector.length);
  const model = (isObject(context) && label.safeParse(context.model).data) || '';
  const readStored = (payload: string): Omit<Answer, 'payload'> => inspectValue(payload, form === 'stream');
  return {
    ...request,
    ...readContext(context),
    model,
    context: [form, context],
    vector,
    readStored,
    chunked: form === 'stream',
  };
}

function readFilter(input: unknown): EntryFilter {
  const { id, all: _, ...conditions } = parse(filterSchema, input, 'INVALID_REQUEST', 'filter');
  return { ...conditions, ids: id === undefined ? undefined : [id] };
}

/** Returns how many entries it deleted. Emptying the cache spares feedback, or reported pairs would be served again. */
export async function invalidate(entries: Entries, input: unknown): Promise<number> {
  const filter = readFilter(input);
  if (Object.values(filter).some((value) => value !== undefined)) return entries.invalidate(filter);
  const counts = await Promise.all(CACHED_KINDS.map((kind) => entries.invalidate({ kind })));
  return counts.reduce((sum, count) => sum + count);
}
