import type { Entry, Neighbours } from '../core/entry.js';
import type { ThreadBudget } from '../core/thread-budget.js';
import type { Change } from '../stores/store.js';

/** Comes without a promise when no I/O is needed. The promise rejects with `STORE_UNAVAILABLE`. */
export type Soon<Value> = Value | Promise<Value>;

export interface CatalogSettings {
  embedderId: string;
  threads: number;
  /** The cores that search shares with a local embedder. */
  budget: ThreadBudget | undefined;
  maxEntries: number;
  /** For a store that keeps its entries on the heap: how much of it their texts may take. */
  maxBytes: number | undefined;
}

export interface Search {
  scope: string;
  vector: Float32Array;
  k: number;
  minSimilarity: number;
  /** Whether a complete result is worth a slower search. */
  exhaustive?: boolean | undefined;
}

/**
 * Finds entries by key, by vector and by age: `MemoryCatalog` in the process, and `StoreCatalog` by asking the store.
 * Entries come without their vectors.
 */
export interface Catalog {
  /** How many entries count toward the size cap. */
  readonly size: number;
  has(id: string): Soon<boolean>;
  idOf(exactKey: string): Soon<string | undefined>;
  /** The same for a `feedback` record, which is asked after too often to wait for the store. */
  recordIdOf(key: string): string | undefined;
  /** It grows whenever a `feedback` record comes or goes. */
  readonly recordChanges: number;
  exact(exactKey: string): Soon<Entry | undefined>;
  /** The latest answer in the scope `plainKey` that no search finds, or else the entry with that exact key. */
  withPlainKey(plainKey: string): Soon<Entry | undefined>;
  load(ids: readonly string[]): Promise<Map<string, Entry>>;
  /** At least the entries whose payload holds `text`. */
  idsThatMayHold(text: string): Soon<string[]>;
  isSearchable(scope: string): Soon<boolean>;
  /** The ids of the newest entries that a search of `scope` can find, newest first. */
  searchableIn(scope: string, limit: number): Soon<string[]>;
  /** The nearest entries in the scope that have not expired. */
  nearest(search: Search): Promise<Neighbours>;

  // What this process does, ahead of the store.
  add(entry: Entry): void;
  /** Takes a copy that differs in nothing by which an entry is found. */
  amend(entry: Entry): void;
  discard(id: string): void;
  /** The store has taken the entries that were added. */
  written(ids: readonly string[]): void;
  /** The store no longer has these entries. */
  deleted(ids: readonly string[]): void;

  // What any process has done, from the change log. While the log is `behind`, reads may take long.
  apply(changes: readonly Change[], behind: boolean): Promise<void>;
  /** Starts again from what the store holds, unless `stopped` says otherwise on the way. */
  reload(stopped: () => boolean): Promise<void>;

  // Eviction.
  /** Notes a use by this process. */
  touch(id: string): void;
  /** Hears the notice by which another process, or this one, reported uses. */
  heardOfUses(ids: readonly string[], recorded: boolean): void;
  readonly hasUnreportedUses: boolean;
  /** Without this, each process would evict entries that only the others have been serving. */
  reportUses(): Promise<void>;
  /** What to evict: the least recently used of the principal that has the most. Discard each before taking the next. */
  surplus(): Soon<Iterable<string>>;

  // Entries that the semantic layer could serve, but that have no vector from the present embedder.
  readonly unembeddedCount: number;
  /** Some or all of them. What the caller deletes from the set is not offered again. */
  unembedded(): Soon<Set<string>>;
  /** The entry has been given its vector. */
  embedded(entry: Entry): void;

  close(): Promise<void>;
}
