import { isObject, type JsonObject, objectsIn, without } from '../../core/json.js';
import type { ToolCall } from '../../core/request.js';
import { renamed, within } from '../call-ids.js';
import type { ToolDialect } from '../protocol.js';

const PROSE = ['reasoning', 'reasoning_content', 'annotations'];

function callsOf(message: JsonObject): (ToolCall & { id: unknown })[] {
  const calls = [
    ...objectsIn(message.tool_calls),
    ...objectsIn([message.function_call]).map((call) => ({ function: call })),
  ];
  return calls.map(({ id, function: plain, custom }: JsonObject) => {
    const [call = {}] = objectsIn([plain, custom]);
    return { id, name: String(call.name), arguments: String(call.arguments ?? call.input) };
  });
}

export const tools: ToolDialect = {
  activityIn(message) {
    if (message.role !== 'tool' && message.role !== 'function') return { calls: callsOf(message), results: [] };
    return { calls: [], results: [{ id: message.tool_call_id, result: message.content }] };
  },

  withIds(json, rename) {
    const inMessage = (message: JsonObject): JsonObject =>
      within(message, 'tool_calls', (call) => renamed(call, 'id', rename));
    return within(json, 'choices', (choice) => within(within(choice, 'message', inMessage), 'delta', inMessage));
  },

  withoutProse: (response) =>
    within(response, 'choices', (choice) =>
      within(choice, 'message', (message) => ({ ...without(message, PROSE), content: null })),
    ),

  guided: (body, tool, hint) => ({
    ...body,
    tools: objectsIn(body.tools).filter((offer) => isObject(offer.function) && offer.function.name === tool),
    messages: [{ role: 'system', content: hint }, ...objectsIn(body.messages)],
  }),
};
