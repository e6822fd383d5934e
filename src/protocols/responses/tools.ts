import { type JsonObject, objectsIn, without } from '../../core/json.js';
import { renamed, within } from '../call-ids.js';
import type { ToolDialect } from '../protocol.js';

export const CALLS: readonly unknown[] = ['function_call', 'custom_tool_call'];

export const tools: ToolDialect = {
  activityIn(item) {
    const { type, call_id: id } = item;
    return {
      calls: CALLS.includes(type)
        ? [{ id, name: String(item.name), arguments: String(item.arguments ?? item.input) }]
        : [],
      results: String(type).endsWith('_output') ? [{ id, result: item.output }] : [],
    };
  },

  // An item's own id stays, since the provider may hold the item under it.
  withIds(json, rename) {
    const inItem = (item: JsonObject): JsonObject => renamed(item, 'call_id', rename);
    const inResponse = (response: JsonObject): JsonObject => within(response, 'output', inItem);
    return within(within(inResponse(json), 'response', inResponse), 'item', inItem);
  },

  withoutProse: (response) => ({
    ...without(response, ['output_text']),
    output: objectsIn(response.output).filter(({ type }) => CALLS.includes(type)),
  }),

  guided: (body, tool, hint) => ({
    ...body,
    tools: objectsIn(body.tools).filter(({ name }) => name === tool),
    instructions: [body.instructions, hint].filter(Boolean).join('\n\n'),
  }),
};
