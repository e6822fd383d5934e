import { type JsonObject, objectsIn } from '../../core/json.js';
import { renamed, within } from '../call-ids.js';
import type { ToolDialect } from '../protocol.js';

const isCall = ({ type }: JsonObject): boolean => type === 'tool_use';

export const tools: ToolDialect = {
  activityIn({ content }) {
    const blocks = objectsIn(content);
    return {
      calls: blocks
        .filter(isCall)
        .map(({ id, name, input }) => ({ id, name: String(name), arguments: JSON.stringify(input ?? {}) })),
      results: blocks
        .filter(({ type }) => type === 'tool_result')
        .map((block) => ({ id: block.tool_use_id, result: block.content })),
    };
  },

  withIds(json, rename) {
    const inBlock = (block: JsonObject): JsonObject => (isCall(block) ? renamed(block, 'id', rename) : block);
    return within(within(json, 'content', inBlock), 'content_block', inBlock);
  },

  withoutProse: (message) => ({ ...message, content: objectsIn(message.content).filter(isCall) }),

  guided(body, tool, hint) {
    const { system } = body;
    const blocks = typeof system === 'string' && system !== '' ? [{ type: 'text', text: system }] : objectsIn(system);
    return {
      ...body,
      tools: objectsIn(body.tools).filter(({ name }) => name === tool),
      system: [...blocks, { type: 'text', text: hint }],
    };
  },
};
