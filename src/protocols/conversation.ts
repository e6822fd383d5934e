import type { Usage } from '../core/entry.js';
import { isObject, type JsonObject, objectsIn, without } from '../core/json.js';
import type { Request, Step, ToolCall } from '../core/request.js';
import type { ToolDialect } from './protocol.js';

/** Hints for the provider's own prompt cache, which do not change the answer. */
const CACHE_HINTS = ['cache_control', 'prompt_cache_breakpoint'];
const TEXT_PARTS: readonly unknown[] = ['text', 'input_text'];

type Conversation = Pick<
  Request,
  'prompt' | 'previousPrompt' | 'adjacentText' | 'followsToolResult' | 'chain' | 'steps'
> & {
  /** The content of the system and developer messages. */
  system: unknown[];
  /** The messages up to the prompt's, with holes where the prompt and `system` were. */
  turns: JsonObject[];
};

const isTextPart = (part: unknown): part is JsonObject & { text: string } =>
  isObject(part) && TEXT_PARTS.includes(part.type) && typeof part.text === 'string';

function textsOf({ role, content }: JsonObject): string[] {
  if (role !== 'user') return [];
  return typeof content === 'string'
    ? [content]
    : objectsIn(content).flatMap((part) => (isTextPart(part) ? part.text : []));
}

/** For a list of content parts or of tools; anything else comes back as it is. */
export function withoutCacheHints(list: unknown): unknown {
  return Array.isArray(list) ? list.map((part) => (isObject(part) ? without(part, CACHE_HINTS) : part)) : list;
}

function withoutLastText(content: unknown): unknown {
  if (!Array.isArray(content)) return null;
  const at = content.findLastIndex(isTextPart);
  return content.with(at, { ...content[at], text: null });
}

export function callsIn(messages: JsonObject[], { activityIn }: ToolDialect): ToolCall[] {
  return messages.flatMap((message) => activityIn(message).calls).map(({ id: _, ...call }) => call);
}

/** The calls since the user last spoke. Text that comes along with a result does not begin a new run. */
function stepsIn(messages: JsonObject[], { activityIn }: ToolDialect): Step[] {
  const opening = messages.findLastIndex(
    (message) => message.role === 'user' && activityIn(message).results.length === 0,
  );
  const activity = messages.slice(opening + 1).map(activityIn);
  const results = new Map(activity.flatMap((each) => each.results).map(({ id, result }) => [id, result]));
  return activity.flatMap(({ calls }) => calls).map(({ id, ...call }) => ({ ...call, result: results.get(id) }));
}

/** Takes the last user text and the system prompt out of a list of messages. All three APIs spell these alike. */
export function readConversation(messages: JsonObject[], tools: ToolDialect): Conversation {
  const asked = messages.findLastIndex((message) => textsOf(message).length > 0);
  const earlier = messages.findLast((message, at) => at < asked && textsOf(message).length > 0);
  const texts = textsOf(messages[asked] ?? {});
  const system: unknown[] = [];
  const turns = messages.map((message, at) => {
    const content = withoutCacheHints(message.content);
    if (at === asked) return { ...message, content: withoutLastText(content) };
    if (message.role !== 'system' && message.role !== 'developer') return { ...message, content };
    system.push(content);
    return { ...message, content: null };
  });
  const followsToolResult = messages.some((message, at) => at >= asked && tools.activityIn(message).results.length > 0);
  const chain = turns.splice(asked + 1);
  return {
    prompt: texts.at(-1) ?? '',
    adjacentText: texts.slice(0, -1).join('\n'),
    previousPrompt: earlier && textsOf(earlier).at(-1),
    followsToolResult,
    system,
    turns,
    chain: chain.length > 0 ? chain : undefined,
    steps: followsToolResult || chain.length > 0 ? stepsIn(messages, tools) : undefined,
  };
}

/** Replaces the named id fields by their order of first appearance, since the ids differ from run to run. */
export function idNumberer(): (object: JsonObject, ...fields: string[]) => JsonObject {
  const numbers = new Map<string, string>();
  return (object, ...fields) => {
    let numbered = object;
    for (const field of fields) {
      const id = object[field];
      if (typeof id !== 'string') continue;
      if (!numbers.has(id)) numbers.set(id, `#${numbers.size}`);
      numbered = { ...numbered, [field]: numbers.get(id) };
    }
    return numbered;
  };
}

export const isMessageList = (value: unknown): value is JsonObject[] =>
  Array.isArray(value) && value.length > 0 && value.every(isObject);

export const isAbsent = (value: unknown): value is null | undefined => value === undefined || value === null;

export const isTokenLimit = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) > 0;

export function presentFields(body: JsonObject, names: readonly string[]): JsonObject {
  const present: JsonObject = {};
  for (const name of names) if (!isAbsent(body[name])) present[name] = body[name];
  return present;
}

/** The input is the sum of `inputFields`. */
export function readUsage(usage: unknown, inputFields: readonly string[], outputField: string): Usage | undefined {
  const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
  if (!isObject(usage)) return undefined;
  const outputTokens = usage[outputField];
  // Some servers report zeros where they do not count.
  if (!isCount(outputTokens) || outputTokens === 0) return undefined;
  const inputs = inputFields.map((field) => usage[field]).filter(isCount);
  const details = usage.prompt_tokens_details ?? usage.input_tokens_details;
  const read = usage.cache_read_input_tokens ?? (isObject(details) && details.cached_tokens);
  const written = usage.cache_creation_input_tokens ?? (isObject(details) && details.cache_write_tokens);
  return {
    inputTokens: inputs.reduce((sum, count) => sum + count, 0),
    outputTokens,
    ...(isCount(read) && read > 0 && { cacheReadTokens: read }),
    ...(isCount(written) && written > 0 && { cacheWriteTokens: written }),
  };
}
