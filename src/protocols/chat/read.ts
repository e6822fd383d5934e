import { isObject, type JsonObject, objectsIn, without } from '../../core/json.js';
import type { Reason } from '../../core/reasons.js';
import { idNumberer, isAbsent, isMessageList, isTokenLimit, presentFields, readConversation } from '../conversation.js';
import { readGeneration } from '../generation.js';
import { offeredTools } from '../offered-tools.js';
import { OPENAI_END_USER_FIELDS, OPENAI_UNKEYED_FIELDS, routingTags } from '../openai-fields.js';
import { holdsRemoteFile, outsideState } from '../outside-state.js';
import { plainForms } from '../plain-forms.js';
import type { Reading, ReadOptions } from '../protocol.js';
import { tools as dialect } from './tools.js';

const UNKEYED = [...OPENAI_UNKEYED_FIELDS, 'max_tokens', 'max_completion_tokens'];

function refersToServerState(body: JsonObject, messages: JsonObject[]): boolean {
  const speaks = Array.isArray(body.modalities) && body.modalities.includes('audio');
  // LiteLLM's stored prompts, and Open WebUI's files and collections.
  const heldByGateway = Boolean(body.prompt_id) || objectsIn(body.files).some(({ id }) => id);
  return (
    Boolean(body.store) ||
    heldByGateway ||
    speaks ||
    messages.some(({ audio }) => !isAbsent(audio)) ||
    holdsRemoteFile(messages)
  );
}

function withNumberedCalls(messages: JsonObject[]): JsonObject[] {
  const number = idNumberer();
  return messages.map((message) =>
    isMessageList(message.tool_calls)
      ? { ...message, tool_calls: message.tool_calls.map((call) => number(call, 'id')) }
      : number(message, 'tool_call_id'),
  );
}

function keyed(body: JsonObject, messages: JsonObject[]): Reading['request'] {
  const { turns, ...conversation } = readConversation(withNumberedCalls(messages), dialect);
  const context = { ...without(body, UNKEYED), messages: turns, metadata: routingTags(body.metadata) };
  return Object.assign(conversation, { context });
}

export function read(body: JsonObject, options: ReadOptions): Reading | { bypass: Reason } {
  const { messages, stream, stream_options: streamOptions } = body;
  const limits = [body.max_tokens, body.max_completion_tokens].filter((limit) => !isAbsent(limit));
  // A request that upstream would reject must get that answer, not a hit.
  const wellFormed = isMessageList(messages) && limits.every(isTokenLimit) && typeof (stream ?? false) === 'boolean';
  if (!wellFormed) return { bypass: 'unsupported' };
  const tools = offeredTools(body, messages);
  const bypass = tools.hosted ? 'hosted_tool' : outsideState(body.model, body);
  if (bypass) return { bypass };
  if (refersToServerState(body, messages)) return { bypass: 'server_state' };

  const includeUsage = isObject(streamOptions) && streamOptions.include_usage === true;
  // Usage decides which token limits an answer fits, and a later caller may ask for it.
  const addUsage = stream === true && !includeUsage && options.requestStreamUsage;
  const withUsage = (): string =>
    JSON.stringify({ ...body, stream_options: { ...(isObject(streamOptions) && streamOptions), include_usage: true } });
  return {
    // Not a spread, which with further fields is several times slower.
    request: Object.assign(keyed(body, messages), readGeneration(body), {
      plainForms: plainForms(messages, { textType: () => 'text' }, (plain) => keyed(body, plain)),
      tokenLimit: limits.length > 0 ? Math.min(...limits) : undefined,
      tools: tools.names,
    }),
    endUser: presentFields(body, OPENAI_END_USER_FIELDS),
    view: { stream: stream === true, includeUsage },
    upstreamBody: addUsage ? withUsage() : undefined,
  };
}
