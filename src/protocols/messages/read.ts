import { isObject, type JsonObject, objectsIn, without } from '../../core/json.js';
import type { Reason } from '../../core/reasons.js';
import {
  idNumberer,
  isAbsent,
  isMessageList,
  isTokenLimit,
  presentFields,
  readConversation,
  withoutCacheHints,
} from '../conversation.js';
import { readGeneration } from '../generation.js';
import type { Reading } from '../protocol.js';
import { tools as dialect } from './tools.js';

const UNKEYED = ['stream', 'metadata', 'service_tier', 'speed', 'cache_control', 'max_tokens', 'system'];
const STATE_FIELDS = ['container', 'thread', 'compaction', 'resumption', 'fallback_credit_token'];

/** Looks inside tool results and documents too. Beyond this depth a request is not keyed anyway. */
function refersToServerState(content: unknown, depth = 0): boolean {
  return objectsIn(content).some(({ source, file_id: fileId, content: inner }) => {
    const { type, content: sourced } = isObject(source) ? source : {};
    if (type === 'url' || type === 'file' || !isAbsent(fileId)) return true;
    return depth < 4 && refersToServerState(inner ?? sourced, depth + 1);
  });
}

function withNumberedCalls(messages: JsonObject[]): JsonObject[] {
  const number = idNumberer();
  const numbered = (block: JsonObject): JsonObject => number(block, block.type === 'tool_use' ? 'id' : 'tool_use_id');
  return messages.map((message) =>
    isMessageList(message.content) ? { ...message, content: message.content.map(numbered) } : message,
  );
}

export function read(body: JsonObject): Reading | { bypass: Reason } {
  const { messages, stream, max_tokens: limit, metadata } = body;
  const tools = objectsIn(body.tools);
  if (STATE_FIELDS.some((field) => !isAbsent(body[field])) || refersToServerState(messages)) {
    return { bypass: 'server_state' };
  }
  const hostedTool = tools.some(({ type }) => !isAbsent(type) && type !== 'custom');
  if (hostedTool || objectsIn(body.mcp_servers).length > 0) return { bypass: 'hosted_tool' };
  // A limit of 0 only warms the provider's prompt cache, so it must reach the provider.
  const wellFormed = isMessageList(messages) && isTokenLimit(limit) && typeof (stream ?? false) === 'boolean';
  if (!wellFormed) return { bypass: 'unsupported' };

  const { turns, system, ...conversation } = readConversation(withNumberedCalls(messages), dialect);
  return {
    request: {
      ...conversation,
      ...readGeneration(body),
      system: [withoutCacheHints(body.system), system],
      context: { ...without(body, UNKEYED), messages: turns, tools: withoutCacheHints(body.tools) },
      tokenLimit: limit,
      tools: tools.map(({ name }) => String(name)),
    },
    endUser: isObject(metadata) ? presentFields(metadata, Object.keys(metadata)) : {},
    view: { stream: stream === true },
  };
}
