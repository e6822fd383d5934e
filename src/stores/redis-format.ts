import { hash } from 'node:crypto';
import type { Entry, EntryFilter } from '../core/entry.js';
import { FORMAT_VERSION } from './format.js';
import { CHANGE_LOG_LENGTH, PAGE_LENGTH } from './store.js';

/**
 * Every key starts with `{prefix}:`, whose braces keep a cache in one slot of a cluster, where scripts are atomic.
 *
 * - `records`: hash, id to `owner exact json`; the JSON is the entry without its body
 * - `exact`: hash, digest of an exact key to id
 * - `expiry`: sorted set of ids, by expiry time
 * - `owners`: sorted set of `owner` + id, in lexical order
 * - `changes`: stream, the change log
 * - `entry:ID`: hash, the body: `text`, `payload`, `embedder`, `vector` and, once it is known, `requestKind`
 */
export const STRUCTURES = ['records', 'exact', 'expiry', 'owners', 'changes', 'format'] as const;

export type EntryRecord = Omit<Entry, 'text' | 'payload' | 'embedderId' | 'vector' | 'requestKind'>;

/** A body expires by itself, after the purge has had its turn, in case the server evicts the index that leads to it. */
const ORPHAN_GRACE_MS = 3_600_000;

export const digest = (text: string): string => hash('sha256', text, 'base64url').slice(0, 22);

/** The start that the members of `owners` share, for all entries that could match. */
export function ownerPrefix({ principal, kind, namespace }: EntryFilter): string {
  if (principal === undefined) return '';
  if (kind === undefined) return `${digest(principal)}:`;
  return `${digest(principal)}:${kind}:${namespace === undefined ? '' : `${digest(namespace)}:`}`;
}

export const idOfMember = (member: string): string => member.split(':').slice(3).join(':');

export function encodeRecord({ text, payload, embedderId, vector, requestKind, ...record }: Entry): string {
  return `${ownerPrefix(record)} ${digest(record.exactKey)} ${JSON.stringify(record)}`;
}

export const decodeRecord = (stored: string): EntryRecord => ({
  users: null,
  ...JSON.parse(stored.slice(stored.indexOf('{'))),
});

const PRELUDE = `
  local ${STRUCTURES} = unpack(KEYS)
  local function body(id) return string.sub(records, 1, -#'records' - 1) .. 'entry:' .. id end
  local function log(type, subject) redis.call('XADD', changes, 'MAXLEN', '~', ${CHANGE_LOG_LENGTH}, '*', type, subject) end
  local function keysOf(record) return string.match(record, '^(%S+) (%S+)') end
  local function remove(id)
    local record = redis.call('HGET', records, id)
    if not record then return 0 end
    local owner, key = keysOf(record)
    redis.call('DEL', body(id))
    redis.call('HDEL', records, id)
    redis.call('HDEL', exact, key)
    redis.call('ZREM', expiry, id)
    redis.call('ZREM', owners, owner .. id)
    log('deleted', id)
    return 1
  end`;

// A server that is out of memory judges a script by its first write: one that frees memory lets the whole script run.
const BODIES = {
  put: `
    for at = 1, #ARGV, 8 do
      local id, record, expiresAt, text, payload, embedder, vector, requestKind = unpack(ARGV, at, at + 7)
      local owner, key = keysOf(record)
      redis.call('SET', format, ${FORMAT_VERSION}, 'NX')
      local replaced = redis.call('HGET', exact, key)
      if replaced then remove(replaced) end
      redis.call('HSET', body(id), 'text', text, 'payload', payload, 'embedder', embedder, 'vector', vector, 'requestKind', requestKind)
      local now = redis.call('TIME')[1] * 1000
      redis.call('PEXPIREAT', body(id), string.format('%d', math.max(tonumber(expiresAt), now) + ${ORPHAN_GRACE_MS}))
      redis.call('HSET', records, id, record)
      redis.call('HSET', exact, key, id)
      redis.call('ZADD', expiry, expiresAt, id)
      redis.call('ZADD', owners, 0, owner .. id)
      log('written', id)
    end`,
  setVector: `
    if redis.call('EXISTS', body(ARGV[1])) == 0 then return end
    redis.call('HSET', body(ARGV[1]), 'embedder', ARGV[2], 'vector', ARGV[3])
    log('written', ARGV[1])`,
  setRequestKind: `
    if redis.call('EXISTS', body(ARGV[1])) == 0 then return end
    redis.call('HSET', body(ARGV[1]), 'requestKind', ARGV[2])
    log('written', ARGV[1])`,
  remove: `
    local count = 0
    for _, id in ipairs(ARGV) do count = count + remove(id) end
    return count`,
  announce: `
    redis.call('XTRIM', changes, 'MAXLEN', '~', ${CHANGE_LOG_LENGTH})
    redis.call('SET', format, ${FORMAT_VERSION}, 'NX')
    log('notice', ARGV[1])`,
  // If the server has evicted one of the indexes, an invalidation could miss entries, so the cache starts afresh.
  changes: `
    local size = redis.call('HLEN', records)
    if redis.call('HLEN', exact) ~= size or redis.call('ZCARD', expiry) ~= size or redis.call('ZCARD', owners) ~= size then
      redis.call('UNLINK', records, exact, expiry, owners, changes)
    end
    return redis.call('XRANGE', changes, ARGV[1], '+', 'COUNT', ${PAGE_LENGTH})`,
  lease: `
    local holder = redis.call('GET', KEYS[#KEYS])
    if holder and holder ~= ARGV[1] then return holder end
    redis.call('SET', KEYS[#KEYS], ARGV[1], 'PX', ARGV[2])
    return ARGV[1]`,
  release: `
    if redis.call('GET', KEYS[#KEYS]) == ARGV[1] then redis.call('DEL', KEYS[#KEYS]) end`,
};

export type ScriptName = keyof typeof BODIES;

/** Each takes the keys of `STRUCTURES`; those for leases take the lease's key after them. */
export const SCRIPTS = Object.entries(BODIES).map(([name, body]) => ({ name, lua: PRELUDE + body }));
