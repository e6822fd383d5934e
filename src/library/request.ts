import { z } from 'zod';
import { label, seconds } from '../core/fields.js';
import { PROFILES, type Profile } from '../core/gate-options.js';
import { isObject } from '../core/json.js';
import { parse } from '../core/parse.js';
import { type Answer, type Request, wrapContext } from '../core/request.js';
import { userNames } from '../core/users.js';
import { checkVector } from '../search/vector.js';
import { readContext } from './context.js';
import { unopened } from './plain-contexts.js';
import { inspectValue } from './value.js';

export interface CacheRequest<Value = unknown> {
  /** Whose request this is. Nothing is ever shared between principals. */
  principal: string;
  /** The end user. Users share no answers, and `invalidate({ user })` erases what this request leaves. */
  user?: string | undefined;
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
  /** It counts only if it is stricter than the cache's own. */
  profile?: Profile | undefined;
  /** Labels for `invalidate`, on the entry that this request stores. */
  tags?: readonly string[] | undefined;
  /** The prompt's vector, as the cache's embedder would make it. */
  vector?: Float32Array | readonly number[] | undefined;
  shouldStore?: ((value: Value) => boolean | Promise<boolean>) | undefined;
}

const requestSchema = z.strictObject({
  principal: label.min(1),
  user: z.string().min(1).optional(),
  prompt: z.string(),
  context: z.unknown().optional(),
  system: z.string().optional(),
  namespace: label.min(1).optional(),
  ttl: seconds.optional(),
  profile: z.enum(PROFILES).optional(),
  maxAge: z.number().nonnegative().optional(),
  tags: z.array(label.min(1)).optional(),
  vector: z
    .custom<ArrayLike<number>>((value) => value instanceof Float32Array || Array.isArray(value), {
      error: 'expected a Float32Array or an array of numbers',
    })
    .optional(),
  shouldStore: z.custom((value) => typeof value === 'function', { error: 'expected a function' }).optional(),
});

/** `form` keeps a whole value and a list of chunks from standing in for each other. */
export function readRequest(input: unknown, form: 'value' | 'stream', dimensions: number | undefined): Request {
  const { context, user, vector: numbers, ...request } = parse(requestSchema, input, 'INVALID_REQUEST', 'request');
  const vector = numbers && Float32Array.from(numbers);
  if (vector) checkVector(vector, dimensions ?? vector.length);
  const model = (isObject(context) && label.safeParse(context.model).data) || '';
  const readStored = (payload: string): Omit<Answer, 'payload'> => inspectValue(payload, form === 'stream');
  const read = readContext(context);
  const plain = isObject(context) ? unopened.get(context) : undefined;
  const plainForms = plain && [{ ...plain, system: request.system, withoutOpener: true }];
  return {
    ...request,
    ...read,
    endUsers: userNames([user, ...(read.endUsers ?? [])]),
    model,
    ...wrapContext({ context, plainForms }, (own) => (user === undefined ? [form, own] : [form, own, user])),
    vector,
    readStored,
    chunked: form === 'stream',
  };
}
