import { canonicalJson, isObject, type JsonObject, parseJsonOrUndefined } from '../../core/json.js';
import type { ToolCall } from '../../core/request.js';

/** One value among a call's arguments, with the name of the field that holds it. */
export interface Argument {
  field: string;
  value: string | number | boolean;
}

/** The same for all spellings of a call; nothing if its arguments are not a JSON object that can be read exactly. */
export function callKey({ name, arguments: text }: ToolCall): string | undefined {
  const args = parseJsonOrUndefined(text || '{}');
  try {
    return isObject(args) ? canonicalJson([name, args]) : undefined;
  } catch {
    return undefined;
  }
}

export const argumentsOf = (call: ToolCall): JsonObject => JSON.parse(call.arguments || '{}');

/** Tools and arguments. Parallel calls have no order. */
export const actionKey = (calls: readonly ToolCall[]): string => calls.map(callKey).sort().join('\n');

/** The tools alone. */
export const toolsKey = (calls: readonly ToolCall[]): string => JSON.stringify(calls.map(({ name }) => name).sort());

export function valuesIn(json: unknown, field = ''): Argument[] {
  if (Array.isArray(json)) return json.flatMap((member) => valuesIn(member, field));
  if (isObject(json)) return Object.entries(json).flatMap(([name, member]) => valuesIn(member, name));
  return json === null || json === undefined || json === '' ? [] : [{ field, value: json as Argument['value'] }];
}

export const valuesOf = (calls: readonly ToolCall[]): Argument[] =>
  calls.flatMap((call) => valuesIn(argumentsOf(call)));

export function repeatsStep(calls: readonly ToolCall[], steps: readonly ToolCall[]): boolean {
  const made = new Set(steps.map(callKey));
  return calls.some((call) => made.has(callKey(call)));
}
