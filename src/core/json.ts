import { VetocacheError } from './errors.js';

const DEEPEST_NESTING = 128;

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The members of `value` that are objects, if it is an array. */
export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function without(object: JsonObject, keys: readonly string[]): JsonObject {
  const names = Object.keys(object);
  const kept = names.filter((name) => !keys.includes(name));
  return kept.length === names.length ? object : Object.fromEntries(kept.map((name) => [name, object[name]]));
}

export function parseJsonOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Names a value that `JSON.stringify` would silently change or drop, such as NaN, a Map or any other class's instance. */
function lossyKind(value: unknown): string | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
  if (typeof value === 'function' || typeof value === 'symbol' || typeof value === 'bigint') return `a ${typeof value}`;
  if (!isObject(value)) return undefined;
  // Not compared with `Object.prototype`, since each realm has its own.
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null
    ? undefined
    : `a ${prototype.constructor.name}`;
}

/** `JSON.stringify`, but it throws where the value would not come back whole. */
export function toJson(value: unknown): string {
  const text = JSON.stringify(value, function (this: JsonObject, key, member: unknown) {
    // `member` has been through `toJSON`, which makes a Date or a Buffer look harmless.
    const kind = lossyKind(this[key]) ?? lossyKind(member);
    if (kind) throw new VetocacheError('INVALID_VALUE', `${kind} is not JSON`);
    return member;
  });
  if (text === undefined) throw new VetocacheError('INVALID_VALUE', 'undefined is not JSON');
  return text;
}

function refuse(fault: string): never {
  throw new VetocacheError('INVALID_REQUEST', `the request cannot be keyed: ${fault}`);
}

const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;

/** `JSON.stringify` of a string. Its call alone costs more than a short, plain one does. */
const quoted = (text: string): string =>
  text.length <= 64 && NEEDS_NO_ESCAPE.test(text) ? `"${text}"` : JSON.stringify(text);

/** One text for all spellings of a JSON value. It throws rather than let two different values share a text. */
export function canonicalJson(input: unknown, depth = 0, keepOrder = false): string {
  if (typeof input === 'string') return quoted(input);
  if (input === null || input === undefined) return 'null';
  if (depth > DEEPEST_NESTING) refuse(`it is circular, or nested more than ${DEEPEST_NESTING} deep`);
  const value = isObject(input) && typeof input.toJSON === 'function' ? input.toJSON() : input;
  const kind = lossyKind(value);
  if (kind) refuse(`${kind} is not JSON`);
  if (Number.isInteger(value) && !Number.isSafeInteger(value))
    refuse(`${value} is too large to have been read exactly`);
  if (Array.isArray(value)) return `[${value.map((member) => canonicalJson(member, depth + 1)).join()}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);

  let members = '';
  for (const key of keepOrder ? Object.keys(value) : Object.keys(value).sort()) {
    if (value[key] === undefined) continue;
    // A model writes a schema's properties in the order given, so that order is part of the request.
    members += `${quoted(key)}:${canonicalJson(value[key], depth + 1, key === 'properties')},`;
  }
  return `{${members}}`;
}
