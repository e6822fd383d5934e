import type { Entry, EntryFilter, EntryHead, RequestKind } from '../core/entry.js';
import type { StoreIndex } from './store-index.js';

/** One line of a store's change log. */
export interface Change {
  position: string;
  type: 'written' | 'deleted' | 'notice';
  /** The entry's id, or the text of the notice. */
  subject: string;
}

/** The source of truth. Everything else is derived from it. */
export interface Store {
  /** Whether another process, now or later, can open the same data. */
  readonly shared: boolean;
  /** Only if the store was opened with `index: 'store'`. */
  readonly index?: StoreIndex | undefined;
  /** Each entry replaces the one that has its `exactKey`. */
  put(entries: readonly Entry[]): Promise<void>;
  /** Does nothing if the entry has gone. */
  setVector(id: string, embedderId: string, vector: Float32Array): Promise<void>;
  /** Does nothing if the entry has gone. */
  setRequestKind(id: string, kind: RequestKind): Promise<void>;
  /** Those of the entries that exist, in any order, expired or not. */
  get(ids: readonly string[]): Promise<Entry[]>;
  /** The same, without reading their texts. */
  heads(ids: readonly string[]): Promise<EntryHead[]>;
  /** The ids of the entries that have these exact keys, in any order. */
  idsOf(exactKeys: readonly string[]): Promise<string[]>;
  /** The ids of the entries that match throughout the search, in pages of at most `PAGE_LENGTH`, in any order. */
  find(filter: EntryFilter): AsyncIterable<string[]>;
  /** Returns how many of them existed. */
  delete(ids: readonly string[]): Promise<number>;
  /** Adds a notice for the other processes to the change log. */
  announce(notice: string): Promise<void>;
  lastChange(): Promise<Change | undefined>;
  /** Up to `PAGE_LENGTH` changes, from the one at `position` on. No change ever appears behind a visible one. */
  changesFrom(position: string): Promise<Change[]>;
  /** Takes or renews the lease on `key`, unless another holder has it. Returns who holds it now. */
  lease(key: string, holder: string, durationMs: number): Promise<string>;
  /** Ends the lease, if `holder` has it. */
  release(key: string, holder: string): Promise<void>;
  close(): Promise<void>;
}

/** About how many changes a store remembers. A process that falls further behind reads every entry again. */
export const CHANGE_LOG_LENGTH = 20_000;
export const PAGE_LENGTH = 500;

/** A store that works on the event loop finds this many entries at a time, and lets requests in between. */
export const SHORT_PAGE_LENGTH = 100;

export const matchesAll = (filter: EntryFilter): boolean => Object.values(filter).every((value) => value === undefined);

export function* inPages<Item>(items: readonly Item[], length: number = PAGE_LENGTH): Generator<Item[]> {
  for (let start = 0; start < items.length; start += length) yield items.slice(start, start + length);
}
