import { randomUUID } from 'node:crypto';
import { clock } from '../core/clock.js';
import type { Entry } from '../core/entry.js';
import { digest, KEY_VERSION } from '../core/keys.js';

export const DAY_MS = 86_400_000;

export const recordKey = (...parts: (string | number)[]): string => digest(JSON.stringify(['feedback', ...parts]));

export interface RecordOptions extends Partial<Pick<Entry, 'principal' | 'users' | 'namespace'>> {
  lifetimeMs: number;
  /** A `feedback` record is never evicted, and emptying the cache spares it. A `trajectory` record goes with those. */
  kind?: 'feedback' | 'trajectory';
}

/**
 * Small facts that every process must see, such as feedback, a namespace over its budget, or an agent's write. The
 * methods that return a promise throw `STORE_UNAVAILABLE`.
 */
export interface Records {
  /** These two are for `feedback` records, as of this process's last look at the change log. */
  has(key: string): boolean;
  /** It changes whenever the record does. */
  idOf(key: string): string | undefined;
  get<Value>(key: string): Promise<Value | undefined>;
  /** Says whether the store took it. */
  put(key: string, value: unknown, options: RecordOptions): Promise<boolean>;
  /** Says whether there was one. */
  delete(key: string): Promise<boolean>;
  /** The values of every `feedback` record. */
  values(): AsyncIterable<unknown>;
  /** The ids of a principal's `feedback` records. */
  idsOfPrincipal(principal: string): Promise<string[]>;
  withIds<Value>(ids: readonly string[]): Promise<Map<string, Value>>;
  /** It grows whenever this process learns that a `feedback` record has come or gone. */
  changes(): number;
}

/** A record is stored as an entry without a model or tags, so that deleting answers leaves it alone. */
export function recordEntry(key: string, value: unknown, options: RecordOptions): Entry {
  const { lifetimeMs, kind = 'feedback', principal = '', users = [], namespace = '' } = options;
  const createdAt = clock.now();
  return {
    id: randomUUID(),
    kind,
    keyVersion: KEY_VERSION,
    principal,
    users,
    namespace,
    model: '',
    tags: [],
    scope: key,
    exactKey: key,
    exactOnly: true,
    text: '',
    embedderId: null,
    vector: null,
    payload: JSON.stringify(value),
    usage: null,
    tokensNeeded: null,
    requestKind: null,
    createdAt,
    expiresAt: createdAt + lifetimeMs,
  };
}
