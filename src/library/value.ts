// The library stores whatever JSON its caller returns. Where that is a provider's response, or the chunks of one, it is
// held to the proxy's rules.
import { isObject, type JsonObject, objectsIn, parseJsonOrUndefined, without } from '../core/json.js';
import { readReplyValue } from '../core/reply-text.js';
import type { Answer } from '../core/request.js';
import { PROTOCOLS } from '../protocols/index.js';
import type { Protocol } from '../protocols/protocol.js';

type Inspection = Omit<Answer, 'payload'>;

/** How the AI SDK, Ollama, Bedrock and callers of their own accord say why an answer ended. */
const ENDING_FIELDS = ['finishReason', 'finish_reason', 'done_reason', 'stopReason', 'stop_reason'];
const CUT_SHORT = /^(?:length|max_tokens|content[-_]filter(?:ed)?|refusal|safety|error)$/i;
const CALL_LISTS = ['tool_calls', 'toolCalls', 'tool_call_chunks'];
/** The AI SDK's parts of a call. Then its parts that come before any text, and providers' heartbeats. */
const CALL_PART = /^tool-(?:call|input)/;
const OPENING_PART = /^(?:(?:stream-|text-)?start|start-step|response-metadata|reasoning.*|ping|keepalive)$/;
/** The text of a value in no provider's shape, and counters that differ between any two replies. */
const TEXT_AND_COUNTERS = [
  ...['text', 'content', 'delta', 'message', 'choices', 'usage', 'usage_metadata', 'created', 'created_at'],
  ...['total_duration', 'load_duration', 'prompt_eval_count', 'prompt_eval_duration', 'eval_count', 'eval_duration'],
];

const isCutShort = (part: JsonObject): boolean =>
  part.type === 'error' || ENDING_FIELDS.some((field) => CUT_SHORT.test(String(part[field])));

/** Nothing for a response that does not say how it ended: the caller may have kept only a part of it. */
function protocolOfResponse(value: JsonObject): Protocol | undefined {
  if (objectsIn(value.choices).some(({ finish_reason, message }) => finish_reason && message)) return PROTOCOLS.chat;
  if (value.object === 'response' && value.status) return PROTOCOLS.responses;
  return value.type === 'message' && value.stop_reason ? PROTOCOLS.messages : undefined;
}

function protocolOfChunk({ choices, type }: JsonObject): Protocol | undefined {
  if (Array.isArray(choices)) return PROTOCOLS.chat;
  if (String(type).startsWith('response.')) return PROTOCOLS.responses;
  return /^(?:message|content_block)_/.test(String(type)) ? PROTOCOLS.messages : undefined;
}

/** Whether a value or a chunk calls a tool, as the three APIs, the AI SDK, LangChain, Ollama or Gemini spell it. */
export function callsTool(value: unknown): boolean {
  if (!isObject(value)) return false;
  const geminiParts = objectsIn(value.candidates).flatMap(({ content }) =>
    objectsIn(isObject(content) && content.parts),
  );
  return (
    CALL_PART.test(String(value.type)) ||
    protocolOfChunk(value)?.carries(value) === 'call' ||
    objectsIn([value, value.message]).some((said) => CALL_LISTS.some((list) => objectsIn(said[list]).length > 0)) ||
    geminiParts.some(({ functionCall }) => functionCall)
  );
}

/** Whether a chunk is known to hold no text, so that the answer may yet turn out to be a tool call. */
export function isPreamble(chunk: unknown): boolean {
  if (!isObject(chunk)) return false;
  const protocol = protocolOfChunk(chunk);
  if (protocol) return protocol.carries(chunk) === undefined;
  const isBlank = objectsIn([chunk, chunk.message]).some(({ content }) => content === '');
  return isBlank || OPENING_PART.test(String(chunk.type));
}

function fieldsBesideText(parts: JsonObject[]): string | undefined {
  const fields = new Set(parts.map((part) => JSON.stringify(without(part, TEXT_AND_COUNTERS))));
  fields.delete('{}');
  return [...fields].join('\n') || undefined;
}

function inspectWhole(response: unknown): Inspection | undefined {
  const inspection = isObject(response) ? protocolOfResponse(response)?.inspect(response) : undefined;
  if (!inspection) return undefined;
  const { storable, texts, toolCalls, exactOnly } = inspection;
  return { storable, texts, toolCalls, exactOnly };
}

function inspectChunks(chunks: JsonObject[]): Inspection | undefined {
  const protocol = chunks[0] && protocolOfChunk(chunks[0]);
  if (chunks.some(callsTool)) return { storable: false };
  if (!protocol) return undefined;
  const assembler = protocol.assembler(false);
  for (const json of chunks) assembler.add({ json });
  // The SDKs do not pass the chat API's terminator on.
  if (protocol === PROTOCOLS.chat) assembler.add({ data: '[DONE]' });
  return inspectWhole(assembler.response());
}

/** A value in no known shape is storable, and has no text to check. */
export function inspectValue(payload: string, chunked: boolean): Inspection {
  const parsed = parseJsonOrUndefined(payload);
  // A decision that calls nothing is as good as its output.
  const isFinal = isObject(parsed) && Array.isArray(parsed.calls) && parsed.calls.length === 0 && 'output' in parsed;
  const value = isFinal ? parsed.output : parsed;
  const parts = objectsIn(chunked ? value : [value]);
  const known = chunked ? inspectChunks(parts) : inspectWhole(value);
  if (known) return known;
  const { text, calls, opaque } = readReplyValue(value, chunked);
  const storable = !parts.some(isCutShort) && (calls.length > 0 || !callsTool(value));
  if (opaque) return { storable, texts: undefined, toolCalls: calls };
  return { storable, texts: [text], toolCalls: calls, ownFields: fieldsBesideText(parts) };
}
