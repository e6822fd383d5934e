import { isObject, type JsonObject, objectsIn, parseJsonOrUndefined } from './json.js';
import type { ToolCall } from './request.js';

/** What a model said, without the ids, counters and reasoning that differ between any two responses. */
export interface ReplyText {
  /** Prose, or JSON text. */
  text: string;
  calls: readonly ToolCall[];
  /** The value was in no known shape, so `text` is all of it. */
  opaque?: boolean;
}

const RESPONSE_FIELDS = ['usage', 'usage_metadata', 'tool_calls', 'toolCalls'];

const asText = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

const isCall = ({ type }: JsonObject): boolean =>
  /^(?:tool[_-](?:use|call)|function(?:_call)?|custom)/.test(String(type));

function callOf(part: JsonObject): ToolCall {
  const call = objectsIn([part.function, part.custom])[0] ?? part;
  return { name: String(call.name ?? call.toolName), arguments: asText(call.arguments ?? call.input ?? call.args) };
}

/** A message's content is a string or a list of typed parts, in every API. */
function fromContent(content: unknown): ReplyText {
  if (typeof content === 'string') return { text: content, calls: [] };
  const parts = objectsIn(content).flatMap((part) => (part.type === 'message' ? objectsIn(part.content) : [part]));
  const texts = parts.filter(({ type }) => type === 'text' || type === 'output_text');
  return { text: texts.map(({ text }) => text).join(''), calls: parts.filter(isCall).map(callOf) };
}

function fromMessage(message: JsonObject): ReplyText {
  const { text, calls } = fromContent(message.content);
  return { text, calls: [...calls, ...objectsIn(message.tool_calls).map(callOf)] };
}

/** The library stores whatever its caller returns, which is often an SDK's whole response, so this goes by shape. */
function fromValue(value: unknown): ReplyText {
  const whole = { text: asText(value), calls: [], opaque: typeof value !== 'string' };
  if (!isObject(value)) return whole;
  const message = objectsIn(value.choices)[0]?.message;
  if (isObject(message)) return fromMessage(message);
  if (isObject(value.message) && value.message.role === 'assistant') return fromMessage(value.message);
  if (value.object === 'response') return fromContent(value.output);
  const isResponse = value.role === 'assistant' || RESPONSE_FIELDS.some((field) => field in value);
  if (isResponse && 'content' in value) return fromMessage(value);
  if (isResponse && typeof value.text === 'string')
    return { text: value.text, calls: objectsIn(value.toolCalls).map(callOf) };
  const isDecision = Array.isArray(value.calls) && value.calls.length === 0 && 'output' in value;
  return isDecision ? fromValue(value.output) : whole;
}

function deltaOf(chunk: unknown): unknown {
  if (!isObject(chunk)) return chunk;
  if (/reasoning|thinking|\.done$/.test(String(chunk.type))) return undefined;
  const delta = objectsIn(chunk.choices)[0]?.delta ?? chunk.delta ?? chunk;
  return isObject(delta) ? (delta.content ?? delta.text) : delta;
}

/** `chunked` means that the payload lists a stream's chunks, whose boundaries say nothing. */
export function readReply(payload: string, toolCalls: readonly ToolCall[] | undefined, chunked: boolean): ReplyText {
  return toolCalls?.length ? { text: '', calls: toolCalls } : readReplyValue(parseJsonOrUndefined(payload), chunked);
}

export function readReplyValue(value: unknown, chunked: boolean): ReplyText {
  const deltas = chunked && Array.isArray(value) ? value.map(deltaOf).filter((delta) => typeof delta === 'string') : [];
  return deltas.length > 0 ? { text: deltas.join(''), calls: [] } : fromValue(value);
}

/** For people, and for the judge. */
export function spell({ text, calls }: ReplyText): string {
  return calls.length > 0 ? calls.map((call) => `${call.name}(${call.arguments})`).join('\n') : text;
}
