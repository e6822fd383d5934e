import { isObject, type JsonObject, objectsIn, without } from '../../core/json.js';
import type { Reason } from '../../core/reasons.js';
import {
  idNumberer,
  isAbsent,
  isMessageList,
  isRemote,
  isTokenLimit,
  presentFields,
  readConversation,
} from '../conversation.js';
import { readGeneration } from '../generation.js';
import { OPENAI_END_USER_FIELDS, OPENAI_UNKEYED_FIELDS } from '../openai-fields.js';
import type { Reading, ReadOptions } from '../protocol.js';
import { tools as dialect } from './tools.js';

const UNKEYED = [...OPENAI_UNKEYED_FIELDS, 'max_tokens', 'max_completion_tokens'];
const SEARCH_MODEL = /-search-(?:preview|api)|:online$/;
/** How OpenAI, Azure, xAI and OpenRouter are asked to look something up. */
const SEARCH_FIELDS = ['web_search_options', 'data_sources', 'search_parameters', 'plugins'];

function refersToServerState(message: JsonObject): boolean {
  const isRemotePart = (part: JsonObject): boolean =>
    (isObject(part.file) && !isAbsent(part.file.file_id)) ||
    Object.entries(part).some(([field, link]) => field.endsWith('_url') && isRemote(isObject(link) ? link.url : link));
  return !isAbsent(message.audio) || objectsIn(message.content).some(isRemotePart);
}

function reasonToBypass(body: JsonObject, messages: JsonObject[]): Reason | undefined {
  const hostedTool = objectsIn(body.tools).some(({ type }) => type !== 'function' && type !== 'custom');
  const searches = SEARCH_FIELDS.some((field) => !isAbsent(body[field])) || SEARCH_MODEL.test(String(body.model));
  if (hostedTool || searches) return 'hosted_tool';
  const speaks = Array.isArray(body.modalities) && body.modalities.includes('audio');
  return body.store || speaks || messages.some(refersToServerState) ? 'server_state' : undefined;
}

function toolNames({ tools, functions }: JsonObject): string[] {
  const definitions = [...objectsIn(tools).map((tool) => tool.function ?? tool.custom), ...objectsIn(functions)];
  return definitions.map((definition) => String(isObject(definition) ? definition.name : ''));
}

function withNumberedCalls(messages: JsonObject[]): JsonObject[] {
  const number = idNumberer();
  return messages.map((message) =>
    isMessageList(message.tool_calls)
      ? { ...message, tool_calls: message.tool_calls.map((call) => number(call, 'id')) }
      : number(message, 'tool_call_id'),
  );
}

export function read(body: JsonObject, options: ReadOptions): Reading | { bypass: Reason } {
  const { messages, stream, stream_options: streamOptions } = body;
  const limits = [body.max_tokens, body.max_completion_tokens].filter((limit) => !isAbsent(limit));
  // A request that upstream would reject must get that answer, not a hit.
  const wellFormed = isMessageList(messages) && limits.every(isTokenLimit) && typeof (stream ?? false) === 'boolean';
  if (!wellFormed) return { bypass: 'unsupported' };
  const bypass = reasonToBypass(body, messages);
  if (bypass) return { bypass };

  const { turns, ...conversation } = readConversation(withNumberedCalls(messages), dialect);
  const includeUsage = isObject(streamOptions) && streamOptions.include_usage === true;
  // Usage decides which token limits an answer fits, and a later caller may ask for it.
  const addUsage = stream === true && !includeUsage && options.requestStreamUsage;
  const withUsage = (): string =>
    JSON.stringify({ ...body, stream_options: { ...(isObject(streamOptions) && streamOptions), include_usage: true } });
  return {
    // Not a spread, which with further fields is several times slower.
    request: Object.assign(conversation, readGeneration(body), {
      context: { ...without(body, UNKEYED), messages: turns },
      tokenLimit: limits.length > 0 ? Math.min(...limits) : undefined,
      tools: toolNames(body),
    }),
    endUser: presentFields(body, OPENAI_END_USER_FIELDS),
    view: { stream: stream === true, includeUsage },
    upstreamBody: addUsage ? withUsage() : undefined,
  };
}
