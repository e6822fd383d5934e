import type { Entry, EntryFilter, EntryHead, EntryKind, Usage } from '../core/entry.js';
import { toRequestKind, vectorFromBytes, vectorToBytes } from './format.js';

export type SqlValue = string | number | Uint8Array | null;

export interface HeadRow {
  id: string;
  kind: EntryKind;
  principal: string;
  scope: string;
  exact_key: string;
  exact_only: number;
  embedder_id: string | null;
  vector: ArrayBuffer | Uint8Array | null;
  created_at: number;
  expires_at: number;
}

/** An entry as SQLite and Postgres both hold it. */
export interface Row extends HeadRow {
  key_version: number;
  namespace: string;
  model: string;
  tags: string;
  text: string;
  payload: string;
  input_tokens: number | null;
  output_tokens: number | null;
  tokens_needed: number | null;
  request_kind: string | null;
  /** The entry that `request_kind` was set for. Release 0.1.0 replaces a row's entry and leaves these two as they were. */
  request_kind_for: string | null;
  /** The entry's id, for the same reason, and then its users. A space follows each. */
  users: string | null;
  /** The entry's id again, and then the input tokens that the provider read from its prompt cache and wrote to it. */
  cached_tokens: string | null;
}

/** Text columns that a store made by release 0.1.0 gains when it is opened. That release can still use it. */
export const ADDED_COLUMNS = ['request_kind', 'request_kind_for', 'users', 'cached_tokens'] as const;

/** Callers' text is kept as the inside of a JSON string, since SQL text holds neither NUL nor half a surrogate pair. */
export const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
export const unescaped = (text: string): string => JSON.parse(`"${text}"`);

const WRITERS: Record<keyof Row, (entry: Entry) => SqlValue> = {
  id: ({ id }) => id,
  kind: ({ kind }) => kind,
  key_version: ({ keyVersion }) => keyVersion,
  principal: ({ principal }) => escaped(principal),
  namespace: ({ namespace }) => escaped(namespace),
  model: ({ model }) => escaped(model),
  tags: ({ tags }) => JSON.stringify(tags.map(escaped)),
  scope: ({ scope }) => scope,
  exact_key: ({ exactKey }) => exactKey,
  exact_only: ({ exactOnly }) => Number(exactOnly),
  created_at: ({ createdAt }) => createdAt,
  expires_at: ({ expiresAt }) => expiresAt,
  input_tokens: ({ usage }) => usage?.inputTokens ?? null,
  output_tokens: ({ usage }) => usage?.outputTokens ?? null,
  tokens_needed: ({ tokensNeeded }) => tokensNeeded,
  embedder_id: ({ embedderId }) => embedderId && escaped(embedderId),
  vector: ({ vector }) => vector && vectorToBytes(vector),
  text: ({ text }) => escaped(text),
  payload: ({ payload }) => payload,
  request_kind: ({ requestKind }) => requestKind,
  request_kind_for: ({ id, requestKind }) => requestKind && id,
  users: ({ id, users }) => users && `${[id, ...users].join(' ')} `,
  cached_tokens: ({ id, usage }) => {
    const { cacheReadTokens: read = 0, cacheWriteTokens: written = 0 } = usage ?? {};
    return read + written > 0 ? `${id} ${read} ${written}` : null;
  },
};

export const COLUMNS = Object.keys(WRITERS);
export const HEAD_COLUMNS =
  'id, kind, principal, scope, exact_key, exact_only, embedder_id, vector, created_at, expires_at';
export const REPLACE_ON_CONFLICT = `ON CONFLICT (exact_key) DO UPDATE SET ${COLUMNS.map((name) => `${name} = excluded.${name}`)}`;

/** In the order of `COLUMNS`. */
export function toValues(entry: Entry): SqlValue[] {
  return Object.values(WRITERS).map((write) => write(entry));
}

export function toHead(row: HeadRow): EntryHead {
  return {
    id: row.id,
    kind: row.kind,
    principal: unescaped(row.principal),
    scope: row.scope,
    exactKey: row.exact_key,
    exactOnly: row.exact_only === 1,
    embedderId: row.embedder_id && unescaped(row.embedder_id),
    vector: vectorFromBytes(row.vector),
    createdAt: row.created_at,
    expiresAt: row.expires_at,
  };
}

function toUsage({ id, input_tokens, output_tokens, cached_tokens }: Row): Usage | null {
  if (input_tokens === null) return null;
  const [, read = 0, written = 0] = cached_tokens?.startsWith(`${id} `) ? cached_tokens.split(' ').map(Number) : [];
  return {
    inputTokens: input_tokens,
    outputTokens: output_tokens ?? 0,
    ...(read > 0 && { cacheReadTokens: read }),
    ...(written > 0 && { cacheWriteTokens: written }),
  };
}

export function toEntry(row: Row): Entry {
  return {
    ...toHead(row),
    keyVersion: row.key_version,
    users: row.users?.startsWith(`${row.id} `) ? row.users.split(' ').slice(1, -1) : null,
    namespace: unescaped(row.namespace),
    model: unescaped(row.model),
    tags: JSON.parse(row.tags).map(unescaped),
    text: unescaped(row.text),
    payload: row.payload,
    usage: toUsage(row),
    tokensNeeded: row.tokens_needed,
    requestKind: row.request_kind_for === row.id ? toRequestKind(row.request_kind) : null,
  };
}

/** A list of ids as one parameter, which both dialects unpack from JSON. */
export const idList = (ids: readonly string[]): string => JSON.stringify(ids.map(escaped));

/** For each field of a filter, its condition on the given placeholder. */
export type Conditions = Record<keyof EntryFilter, (placeholder: string) => string>;

export const COMMON_CONDITIONS: Omit<Conditions, 'ids' | 'tag'> = {
  kind: (value) => `kind = ${value}`,
  principal: (value) => `principal = ${value}`,
  tenantOf: (value) => `substr(principal, 1, length(${value}) + 1) = ${value} || '/'`,
  user: (value) => `users LIKE id || ' %' AND users LIKE '% ' || ${value} || ' %'`,
  unattributed: () => `principal <> '' AND coalesce(users, '') NOT LIKE id || ' %'`,
  namespace: (value) => `namespace = ${value}`,
  model: (value) => `model = ${value}`,
  expiredBy: (value) => `expires_at <= ${value}`,
};

/** `marker` is what the dialect puts before a parameter's number. */
export function toWhere(filter: EntryFilter, conditions: Conditions, marker: '?' | '$'): [string, SqlValue[]] {
  const clauses = ['TRUE'];
  const values: SqlValue[] = [];
  for (const field of Object.keys(conditions) as (keyof EntryFilter)[]) {
    const value = filter[field];
    if (value === undefined) continue;
    if (value !== true)
      values.push(typeof value === 'number' ? value : typeof value === 'string' ? escaped(value) : idList(value));
    clauses.push(conditions[field](`${marker}${values.length}`));
  }
  return [clauses.join(' AND '), values];
}
