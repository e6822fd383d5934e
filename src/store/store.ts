import type { Entry, EntryFilter, EntryHead } from '../core/entry.js';

export interface Changes {
  cursor: string;
  /** The ids of the entries written, updated or deleted. What each one holds now is for `get` to say. */
  ids: string[];
}

/** The source of truth, which several processes may share. Everything else is derived from it. */
export interface Store {
  /** Each entry replaces the one that has its `exactKey`. */
  put(entries: readonly Entry[]): Promise<void>;
  /** Does nothing if the entry has gone. */
  setVector(id: string, embedderId: string, vector: Float32Array): Promise<void>;
  /** Those of the entries that exist, in any order, expired or not. */
  get(ids: readonly string[]): Promise<Entry[]>;
  /** Returns the ids of the entries that it deleted. */
  delete(filter: EntryFilter): Promise<string[]>;
  /** Every entry that exists throughout the scan, a page at a time, in any order. */
  scan(): AsyncIterable<EntryHead[]>;
  /** The present end of the change log. */
  cursor(): Promise<string>;
  /** The next page of changes; or nothing if the log no longer reaches back to `cursor`, and a scan is needed. */
  changes(cursor: string): Promise<Changes | undefined>;
  /** Takes or renews the lease on `key`, unless another holder has it. Returns who holds it now. */
  lease(key: string, holder: string, durationMs: number): Promise<string>;
  /** Ends the lease, if `holder` has it. */
  release(key: string, holder: string): Promise<void>;
  close(): Promise<void>;
}

/** How many changes a store remembers, at the least. */
export const CHANGE_LOG_LENGTH = 20_000;
export const PAGE_LENGTH = 500;
