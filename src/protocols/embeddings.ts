import { isObject, type JsonObject, objectsIn, without } from '../core/json.js';
import type { Reason } from '../core/reasons.js';
import { presentFields } from './conversation.js';
import { OPENAI_END_USER_FIELDS } from './openai-fields.js';

const MOST_INPUTS = 2048;

/** A text, or its tokens. */
export type Input = string | number[];
/** Numbers, or little-endian float32 in base64. */
export type Embedding = string | number[];

export interface EmbeddingsReading {
  inputs: Input[];
  /** Whether the one input came by itself, and not in a list. */
  single: boolean;
  /** The body without its inputs. */
  fields: JsonObject;
  /** What an embedding depends on, besides its input. */
  context: JsonObject;
  endUser: JsonObject;
  base64: boolean;
}

const isNumbers = (value: unknown): value is number[] =>
  Array.isArray(value) && value.length > 0 && value.every((member) => typeof member === 'number');
const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

export function readEmbeddings(body: JsonObject): EmbeddingsReading | { bypass: Reason } {
  const { input, ...fields } = body;
  const format = body.encoding_format ?? 'float';
  // A flat list of numbers is one input, as tokens.
  const inputs: unknown[] = Array.isArray(input) && !isNumbers(input) ? input : [input];
  const uniform = inputs.every(isText) || inputs.every(isNumbers);
  if (!uniform || inputs.length === 0 || inputs.length > MOST_INPUTS || (format !== 'float' && format !== 'base64')) {
    return { bypass: 'unsupported' };
  }
  return {
    inputs,
    single: inputs !== input,
    fields,
    context: without(fields, ['encoding_format', ...OPENAI_END_USER_FIELDS]),
    endUser: presentFields(body, OPENAI_END_USER_FIELDS),
    base64: format === 'base64',
  };
}

/** One input's share of a response. It keeps the embedding as upstream spelled it, so a hit has the miss's digits. */
export interface Embedded {
  model: unknown;
  embedding: Embedding;
  tokens: number;
}

/** Nothing, unless the response has exactly one embedding for each input. */
export function splitResponse(response: unknown, inputs: readonly Input[]): Embedded[] | undefined {
  if (!isObject(response)) return undefined;
  // Servers that translate from protocol buffers leave out an index of 0.
  const rows = objectsIn(response.data)
    .map((row): JsonObject => ({ index: 0, ...row }))
    .sort((a, b) => Number(a.index) - Number(b.index));
  const whole = rows.every(({ index, embedding }, at) => index === at && (isText(embedding) || isNumbers(embedding)));
  if (!whole || rows.length !== inputs.length) return undefined;

  // Only the total is reported, so it is shared out by length, in whole tokens that add up to it.
  const counted = isObject(response.usage) ? response.usage.prompt_tokens : 0;
  let tokensLeft = Number.isSafeInteger(counted) ? Math.max(0, counted as number) : 0;
  let lengthLeft = inputs.reduce((sum, { length }) => sum + length, 0);
  return inputs.map(({ length }, at) => {
    const tokens = Math.round((tokensLeft * length) / lengthLeft);
    tokensLeft -= tokens;
    lengthLeft -= length;
    return { model: response.model, embedding: rows[at]?.embedding as Embedding, tokens };
  });
}

function encode(embedding: Embedding, base64: boolean): Embedding {
  if (typeof embedding !== 'string') {
    return base64 ? Buffer.from(Float32Array.from(embedding).buffer).toString('base64') : embedding;
  }
  if (base64) return embedding;
  const bytes = Buffer.from(embedding, 'base64');
  return Array.from({ length: bytes.length >> 2 }, (_, at) => bytes.readFloatLE(at * 4));
}

/** The response for these stored payloads, in pieces, since a whole one can run to tens of megabytes. */
export function* responseText(payloads: readonly string[], base64: boolean): Generator<string> {
  let model: unknown;
  let tokens = 0;
  for (const [index, payload] of payloads.entries()) {
    const part: Embedded = JSON.parse(payload);
    model ??= part.model;
    tokens += part.tokens;
    const row = JSON.stringify({ object: 'embedding', index, embedding: encode(part.embedding, base64) });
    yield index === 0 ? `{"object":"list","data":[${row}` : `,${row}`;
  }
  yield `],${JSON.stringify({ model, usage: { prompt_tokens: tokens, total_tokens: tokens } }).slice(1)}`;
}
