import type { Entry, EntryHead } from '../core/entry.js';

export type RecordHead = Pick<EntryHead, 'id' | 'exactKey'>;

export interface IndexSearch {
  scope: string;
  embedderId: string;
  vector: Float32Array;
  k: number;
  minSimilarity: number;
  /** Entries that have expired by this moment are left out. */
  now: number;
  /** Scans even a large scope, unless it is too large for that. */
  exhaustive: boolean;
}

export interface Nominees {
  /** In any order, and with some to spare. The caller scores them. */
  nominees: Pick<EntryHead, 'id' | 'vector'>[];
  /** Whether the `k` nearest are sure to be among them. */
  complete: boolean;
}

/** What a store can look up itself, so that a process need keep nothing for each entry. Entries come without vectors. */
export interface StoreIndex {
  /** How many entries count toward the size cap. */
  size(): Promise<number>;
  has(id: string): Promise<boolean>;
  get(ids: readonly string[]): Promise<Entry[]>;
  withExactKey(exactKey: string): Promise<Entry | undefined>;
  /** The latest answer or decision in `scope` that no search finds, or else the entry with `scope` as its exact key. */
  unsearchedIn(scope: string): Promise<Entry | undefined>;
  /** The ids of the newest entries that a search of `scope` can find, newest first. */
  searchableIn(scope: string, embedderId: string, limit: number): Promise<string[]>;
  search(search: IndexSearch): Promise<Nominees>;
  /** The `feedback` records among `ids`, or all of them. */
  records(ids?: readonly string[]): Promise<RecordHead[]>;
  /** Of the next entries by id, those whose payload holds `text`, and the id to go on from, if there are more. */
  holding(text: string, after: string): Promise<{ ids: string[]; next: string | null }>;
  /** Entries that the semantic layer could serve, but that have no vector from this embedder. */
  unembedded(embedderId: string, except: readonly string[], limit: number): Promise<string[]>;
  countUnembedded(embedderId: string): Promise<number>;
  /** Notes that the entries have just been used. */
  touch(ids: readonly string[]): Promise<void>;
  /** The next entries to evict, fairly, and the size without them. */
  surplus(maxEntries: number): Promise<{ ids: string[]; size: number }>;
  /** Does a little of the work that keeps the index up to date, and says whether more is waiting. */
  maintain(): Promise<boolean>;
}
