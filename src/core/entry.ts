export const ENTRY_KINDS = ['answer', 'decision', 'trajectory', 'embedding', 'feedback'] as const;

export type EntryKind = (typeof ENTRY_KINDS)[number];

/** What a request asks for, which decides how its answer may be reused. */
export const REQUEST_KINDS = ['stable', 'volatile', 'variety', 'verbatim'] as const;

export type RequestKind = (typeof REQUEST_KINDS)[number];

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  /** The parts of the input that the provider read from its prompt cache, and wrote to it. They have their own prices. */
  cacheReadTokens?: number | undefined;
  cacheWriteTokens?: number | undefined;
}

/** The part of an entry that every process keeps in memory. Times are epoch milliseconds. */
export interface EntryHead {
  id: string;
  kind: EntryKind;
  principal: string;
  /** The hash of everything that must match exactly; also the entry's partition in the index. */
  scope: string;
  /** The hash of the whole request. A store holds one entry for each. */
  exactKey: string;
  exactOnly: boolean;
  embedderId: string | null;
  vector: Float32Array | null;
  createdAt: number;
  expiresAt: number;
}

export interface Entry extends EntryHead {
  /** The recipe that made `scope` and `exactKey`. */
  keyVersion: number;
  /** Hashes of the end users whose words it holds. Null for what release 0.1.0 stored, which recorded none. */
  users: readonly string[] | null;
  namespace: string;
  model: string;
  tags: string[];
  /** The question, as it was asked. */
  text: string;
  /** What is served, as JSON text. */
  payload: string;
  usage: Usage | null;
  /** The smallest token limit that the answer is known to fit. */
  tokensNeeded: number | null;
  /** Null until the request has been classified, as for all that release 0.1.0 stored. */
  requestKind: RequestKind | null;
}

/** Of the records in which one process answers another. They quote its log, and belong to no one principal. */
export const REPLY_NAMESPACE = 'vetocache:replies';

/** An entry that the search found near a question. */
export interface Candidate {
  entry: Entry;
  similarity: number;
}

/** What a search found, best first. */
export interface Neighbours {
  candidates: Candidate[];
  /** False if it may have missed an entry as near as these. They can then be gated, but must not vote. */
  complete: boolean;
}

/** Selects the entries that meet every condition given. */
export interface EntryFilter {
  ids?: readonly string[] | undefined;
  kind?: EntryKind | undefined;
  principal?: string | undefined;
  /** The entries of every tenant under this principal. */
  tenantOf?: string | undefined;
  /** A hash, as in `users`. */
  user?: string | undefined;
  /** Entries that belong to a principal, and whose users are not known. */
  unattributed?: true | undefined;
  namespace?: string | undefined;
  model?: string | undefined;
  tag?: string | undefined;
  /** Entries whose time is up at this moment. */
  expiredBy?: number | undefined;
}

export const tenantPrincipal = (principal: string, tenant: string): string => `${principal}/${tenant}`;

export type Owned = Pick<Entry, 'principal' | 'users'>;

export function belongsTo({ principal, users }: Owned, owner: EntryFilter): boolean {
  return (
    (owner.principal === undefined || owner.principal === principal) &&
    (owner.tenantOf === undefined || principal.startsWith(tenantPrincipal(owner.tenantOf, ''))) &&
    (owner.user === undefined || users?.includes(owner.user) === true) &&
    (!owner.unattributed || (users === null && principal !== ''))
  );
}

type FilteredField = keyof Owned | 'id' | 'kind' | 'namespace' | 'model' | 'tags' | 'expiresAt';

export function matchesFilter(entry: Pick<Entry, FilteredField>, filter: EntryFilter): boolean {
  const equal = (field: 'kind' | 'namespace' | 'model'): boolean =>
    filter[field] === undefined || filter[field] === entry[field];
  return (
    (['kind', 'namespace', 'model'] as const).every(equal) &&
    belongsTo(entry, filter) &&
    (filter.ids === undefined || filter.ids.includes(entry.id)) &&
    (filter.tag === undefined || entry.tags.includes(filter.tag)) &&
    (filter.expiredBy === undefined || entry.expiresAt <= filter.expiredBy)
  );
}
