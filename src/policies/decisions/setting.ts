import type { Query } from '../../cache/query.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { valuesIn } from './action.js';

const SCHEMA_FIELDS = ['parameters', 'input_schema', 'inputSchema'];
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;

/** Where `value` stands whole in `text`, or -1. Both must be in lower case. */
export function findWhole(text: string, value: string): number {
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1)) {
    const [before = '', after = ''] = [text[at - 1], text[at + value.length]];
    if (!WORD_CHARACTER.test(before) && !WORD_CHARACTER.test(after)) return at;
  }
  return -1;
}

function findDefinition(json: unknown, tool: string): JsonObject | undefined {
  if (isObject(json) && json.name === tool && ['description', ...SCHEMA_FIELDS].some((field) => field in json)) {
    return json;
  }
  for (const member of Array.isArray(json) ? json : isObject(json) ? Object.values(json) : []) {
    const found = findDefinition(member, tool);
    if (found) return found;
  }
  return undefined;
}

/** All of a conversation but the request's wording: system prompt, tools, earlier turns and results. */
export class Setting {
  readonly #query: Query;
  #text: string | undefined;

  constructor(query: Query) {
    this.#query = query;
  }

  mentions(value: string): boolean {
    const { request, split } = this.#query;
    this.#text ??= valuesIn([request.system, request.context, request.chain, split.surroundings])
      .map(({ value: found }) => String(found).toLowerCase())
      .join('\n');
    return findWhole(this.#text, value.toLowerCase()) >= 0;
  }

  /** The JSON Schema of a tool's arguments, where the request gives one. */
  schemaOf(tool: string): JsonObject | undefined {
    const definition = findDefinition(this.#query.request.context, tool);
    return SCHEMA_FIELDS.map((field) => definition?.[field]).find(isObject);
  }
}
