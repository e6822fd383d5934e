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
import { offeredTools } from '../offered-tools.js';
import { holdsRemoteFile, outsideState } from '../outside-state.js';
import { plainContent, plainForms } from '../plain-forms.js';
import type { Reading } from '../protocol.js';
import { tools as dialect } from './tools.js';

const UNKEYED = ['stream', 'metadata', 'service_tier', 'speed', 'cache_control', 'max_tokens', 'system'];
const STATE_FIELDS = ['container', 'thread', 'compaction', 'resumption', 'fallback_credit_token'];

function withNumberedCalls(messages: JsonObject[]): JsonObject[] {
  const number = idNumberer();
  const numbered = (block: JsonObject): JsonObject => number(block, block.type === 'tool_use' ? 'id' : 'tool_use_id');
  return messages.map((message) =>
    isMessageList(message.content) ? { ...message, content: message.content.map(numbered) } : message,
  );
}

function keyed(body: JsonObject, instructions: unknown, messages: JsonObject[]): Reading['request'] {
  const { turns, system, ...conversation } = readConversation(withNumberedCalls(messages), dialect);
  return Object.assign(conversation, {
    system: [withoutCacheHints(instructions), system],
    context: { ...without(body, UNKEYED), messages: turns, tools: withoutCacheHints(body.tools) },
  });
}

export function read(body: JsonObject): Reading | { bypass: Reason } {
  const { messages, stream, max_tokens: limit, metadata } = body;
  const tools = offeredTools(body, objectsIn(messages));
  if (STATE_FIELDS.some((field) => !isAbsent(body[field])) || holdsRemoteFile(messages)) {
    return { bypass: 'server_state' };
  }
  const bypass = tools.hosted ? 'hosted_tool' : outsideState(body.model, body);
  if (bypass) return { bypass };
  // A limit of 0 only warms the provider's prompt cache, so it must reach the provider.
  const wellFormed = isMessageList(messages) && isTokenLimit(limit) && typeof (stream ?? false) === 'boolean';
  if (!wellFormed) return { bypass: 'unsupported' };

  const system = plainContent(body.system, 'text');
  const keyPlain = (plain: JsonObject[]): Reading['request'] => keyed(body, system, plain);
  return {
    request: {
      ...keyed(body, body.system, messages),
      ...readGeneration(body),
      plainForms: plainForms(messages, { textType: () => 'text' }, keyPlain, system !== body.system),
      tokenLimit: limit,
      tools: tools.names,
    },
    endUser: isObject(metadata) ? presentFields(metadata, Object.keys(metadata)) : {},
    view: { stream: stream === true },
  };
}
