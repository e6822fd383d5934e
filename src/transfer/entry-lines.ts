// The format of `export` and `import`: one entry on each line, whole by itself, so that a file can be split or filtered.
import { z } from 'zod';
import { ENTRY_KINDS, type Entry, REQUEST_KINDS } from '../core/entry.js';
import { label } from '../core/fields.js';
import { parseJsonOrUndefined } from '../core/json.js';
import { KEY_VERSION } from '../core/keys.js';
import { vectorFromBytes, vectorToBytes } from '../stores/format.js';

const FORMAT = 1;

const key = z.string().regex(/^[\w-]{1,128}$/, 'expected letters, digits, - and _');
const count = z.number().nonnegative();
const time = z.int().nonnegative();
const NEWER = 'not a line that this release of vetocache exports';

const vector = z.base64().transform((text, context) => {
  const numbers = vectorFromBytes(Buffer.from(text, 'base64'));
  if (numbers) return numbers;
  context.addIssue({ code: 'custom', message: 'expected float32 numbers' });
  return z.NEVER;
});

const usage = z.strictObject({
  inputTokens: count,
  outputTokens: count,
  cacheReadTokens: count.optional(),
  cacheWriteTokens: count.optional(),
});

const fields = z.strictObject({
  format: z.literal(FORMAT, NEWER),
  id: key,
  kind: z.enum(ENTRY_KINDS),
  principal: z.string(),
  users: z.array(z.string().regex(/^[\da-f]{32}$/, 'expected a hash')).nullable(),
  namespace: label,
  model: z.string(),
  tags: z.array(label),
  createdAt: time,
  expiresAt: time,
  text: z.string(),
  payload: z.string().refine((text) => parseJsonOrUndefined(text) !== undefined, 'expected JSON text'),
  usage: usage.nullable(),
  tokensNeeded: count.nullable(),
  requestKind: z.enum(REQUEST_KINDS).nullable(),
  keyVersion: z.literal(KEY_VERSION, NEWER),
  scope: key,
  exactKey: key,
  exactOnly: z.boolean(),
  embedderId: z.string().nullable(),
  vector: vector.nullable(),
});

export const entryLine = fields.refine(
  ({ kind, payload }) => kind !== 'feedback' || parseJsonOrUndefined(payload) !== null,
  {
    path: ['payload'],
    error: 'feedback cannot be null',
  },
);

const FIELD_ORDER = [...Object.keys(fields.shape), ...Object.keys(usage.shape)];

export function toLine(entry: Entry): string {
  const vector = entry.vector && vectorToBytes(entry.vector).toString('base64');
  return `${JSON.stringify({ format: FORMAT, ...entry, vector }, FIELD_ORDER)}\n`;
}
