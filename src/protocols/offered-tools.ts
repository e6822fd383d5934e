import { isObject, type JsonObject, objectsIn } from '../core/json.js';

const TOOL_LIST = /tools|functions/i;
/** The caller runs these. Every other type is the provider's own tool. */
const CLIENT_TYPES: readonly unknown[] = [undefined, null, 'function', 'custom', 'tool_reference'];

function listedIn(holder: JsonObject, depth: number): unknown[] {
  let tools: unknown[] = [];
  for (const field in holder) {
    const value = holder[field];
    if (Array.isArray(value) && TOOL_LIST.test(field)) tools = tools.concat(value);
    // Labels and the choice among tools offer nothing.
    else if (depth > 0 && isObject(value) && field !== 'metadata' && field !== 'tool_choice')
      tools = tools.concat(listedIn(value, depth - 1));
  }
  return tools;
}

/** Anthropic's `tool_addition` blocks, which a compaction block may hold too. */
function addedBy(blocks: unknown): unknown[] {
  return objectsIn(blocks).flatMap(({ type, tool, tool_changes: changes }) => {
    if (type !== 'tool_addition') return addedBy(changes);
    return isObject(tool) && tool.definition ? tool.definition : (tool ?? {});
  });
}

function nameOf(tool: unknown): string {
  if (!isObject(tool)) return String(tool);
  const definition = tool.function ?? tool.custom;
  return String((isObject(definition) ? definition.name : tool.name) ?? '');
}

/**
 * The tools that a request offers, wherever it does: in `tools`, in a gateway's own field, or in a message, as
 * `additional_tools` and the results of a tool search do. `hosted` says that the provider runs one of them.
 */
export function offeredTools(body: JsonObject, messages: JsonObject[]): { names: string[]; hosted: boolean } {
  const tools = listedIn(body, 1).concat(
    messages.flatMap((message) => listedIn(message, 0).concat(addedBy(message.content))),
  );
  return {
    names: tools.map(nameOf),
    hosted: tools.some((tool) => isObject(tool) && !CLIENT_TYPES.includes(tool.type)),
  };
}
