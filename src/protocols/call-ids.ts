import { hash, randomUUID } from 'node:crypto';
import { isObject, type JsonObject } from '../core/json.js';
import { SIGNATURE_IN_ID } from './signatures.js';

export type Rename = (id: string) => string;

const SHORTEST_RANDOM_PART = 9;
const LONGEST_ID = 64;
const TRACE = '_replay';
const TRACE_LENGTH = 16;
const TRACED_ID = new RegExp(`("call_id"\\s*:\\s*"[^"\\\\]+)${TRACE}[0-9a-f]{${TRACE_LENGTH}}"`, 'g');

/**
 * Gives one caller its own call ids, shaped like the provider's, since some providers check that. A `traceable` id
 * keeps the original inside it, for a provider that holds the conversation and knows the call by no other.
 */
export function freshIds(traceable: boolean): Rename {
  const salt = randomUUID();
  const rename: Rename = (id) => {
    const random = hash('sha256', salt + id);
    const traced = id + TRACE + random.slice(0, TRACE_LENGTH);
    if (traceable) return traced.length <= LONGEST_ID ? traced : id;
    const prefix = /^[a-z]{1,12}[_-]/.exec(id)?.[0] ?? '';
    return prefix + random.slice(0, Math.max(SHORTEST_RANDOM_PART, id.length - prefix.length));
  };
  return (id) => {
    const signedAt = id.indexOf(SIGNATURE_IN_ID);
    if (signedAt < 0) return rename(id);
    return traceable ? id : rename(id.slice(0, signedAt)) + id.slice(signedAt);
  };
}

/** Puts the provider's own ids back in a request that answers a replayed call. */
export function withOriginalIds(body: Buffer): Buffer {
  if (!body.includes(TRACE)) return body;
  // Latin-1 gives every byte back as it was.
  return Buffer.from(body.toString('latin1').replace(TRACED_ID, '$1"'), 'latin1');
}

export function renamed(object: JsonObject, field: string, rename: Rename): JsonObject {
  const id = object[field];
  return typeof id === 'string' && id !== '' ? { ...object, [field]: rename(id) } : object;
}

/** A copy in which `change` has been applied to the object in `field`, or to each object of the list there. */
export function within(object: JsonObject, field: string, change: (member: JsonObject) => JsonObject): JsonObject {
  const value = object[field];
  if (Array.isArray(value))
    return { ...object, [field]: value.map((member) => (isObject(member) ? change(member) : member)) };
  return isObject(value) ? { ...object, [field]: change(value) } : object;
}
