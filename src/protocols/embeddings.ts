import { hash } from 'node:crypto';
import { isObject, type JsonObject, without } from '../core/json.js';
import type { Reason } from '../core/reasons.js';
import { presentFields } from './conversation.js';
import { OPENAI_END_USER_FIELDS } from './openai-fields.js';

const MOST_INPUTS = 2048;
/** Fields that are known to act on each input by itself. Any other, such as `late_chunking`, may join them. */
const PER_INPUT_FIELDS = [
  ...OPENAI_END_USER_FIELDS,
  ...['model', 'dimensions', 'encoding_format', 'metadata', 'input_type', 'task', 'task_type', 'normalized'],
  ...['truncate', 'truncation', 'truncate_prompt_tokens', 'output_dimension'],
];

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
  /** Present where an embedding may depend on the other inputs too: a digest of them all. */
  batch: string | undefined;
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
  const joined = Object.values(without(fields, PER_INPUT_FIELDS)).some((value) => value !== null);
  return {
    inputs,
    batch: joined ? hash('sha256', JSON.stringify(inputs), 'base64url') : undefined,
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
  /** The other fields of its row, such as a sparse embedding. */
  others?: JsonObject | undefined;
}

/** Nothing, unless the row holds an embedding. */
export function readRow(row: unknown): ({ index: unknown } & Pick<Embedded, 'embedding' | 'others'>) | undefined {
  if (!isObject(row)) return undefined;
  // Servers that translate from protocol buffers leave out an index of 0.
  const { index = 0, embedding, object: _, ...others } = row;
  if (!isText(embedding) && !isNumbers(embedding)) return undefined;
  return { index, embedding, others: Object.keys(others).length > 0 ? others : undefined };
}

export function tokensUsed(usage: unknown): number {
  const counted = isObject(usage) ? usage.prompt_tokens || usage.total_tokens : 0;
  return Number.isSafeInteger(counted) ? Math.max(0, counted as number) : 0;
}

/** Only the total is reported, so it is shared out by length, in whole tokens that add up to it. */
export function shareTokens(total: number, inputs: readonly Input[]): number[] {
  let tokensLeft = total;
  let lengthLeft = inputs.reduce((sum, { length }) => sum + length, 0);
  return inputs.map(({ length }) => {
    const tokens = Math.round((tokensLeft * length) / lengthLeft);
    tokensLeft -= tokens;
    lengthLeft -= length;
    return tokens;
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

/** The response for these inputs, a row at a time, since a whole one can run to hundreds of megabytes. */
export function* responseText(parts: readonly (() => Embedded)[], base64: boolean): Generator<string> {
  let model: unknown;
  let tokens = 0;
  for (const [index, read] of parts.entries()) {
    const part = read();
    model ??= part.model;
    tokens += part.tokens;
    const row = JSON.stringify({
      object: 'embedding',
      index,
      embedding: encode(part.embedding, base64),
      ...part.others,
    });
    yield index === 0 ? `{"object":"list","data":[${row}` : `,${row}`;
  }
  yield `],${JSON.stringify({ model, usage: { prompt_tokens: tokens, total_tokens: tokens } }).slice(1)}`;
}
