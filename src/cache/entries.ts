import { LRUCache } from 'lru-cache';
import { type Entry, type EntryFilter, matchesFilter } from '../core/entry.js';
import type { GuardedStore } from '../store/guarded-store.js';
import { Catalog } from './catalog.js';
import { Follower } from './follower.js';

const HOT_BYTES = 64 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 600;
const PURGE_EVERY_MS = 60_000;
const REMEMBERED_INVALIDATIONS = 1000;

export interface Candidate {
  entry: Entry;
  similarity: number;
}

interface EntriesSettings {
  embedderId: string;
  threads: number;
  maxEntries: number;
}

const ignore = (): void => {};

/** The stored entries as this process sees them: a catalog of all, the hot ones whole, and the store behind both. */
export class Entries {
  readonly catalog: Catalog;
  readonly store: GuardedStore;
  readonly follower: Follower;
  readonly #maxEntries: number;
  readonly #hot = new LRUCache<string, Entry>({
    maxSize: HOT_BYTES,
    sizeCalculation: ({ payload, text }) => ENTRY_OVERHEAD_BYTES + 2 * (payload.length + text.length),
  });
  readonly #purging = setInterval(() => this.#purge(), PURGE_EVERY_MS).unref();
  readonly #writes = new Set<Promise<unknown>>();
  readonly #invalidations: EntryFilter[] = [];
  #epoch = 0;
  #batch: { entries: Entry[]; written: Promise<boolean> } | undefined;

  private constructor(store: GuardedStore, { embedderId, threads, maxEntries }: EntriesSettings) {
    this.store = store;
    this.catalog = new Catalog(embedderId, threads, (id) => this.#hot.delete(id));
    this.follower = new Follower(store, this.catalog);
    this.#maxEntries = maxEntries;
  }

  static async open(store: GuardedStore, settings: EntriesSettings): Promise<Entries> {
    const entries = new Entries(store, settings);
    await entries.#purge();
    await entries.follower.catchUp();
    return entries;
  }

  /** False while this process may have missed an invalidation. */
  get available(): boolean {
    return this.follower.current && this.store.readable;
  }

  /** Counts invalidations. Read it before making an answer, and hand it to `add`. */
  get epoch(): number {
    return this.#epoch;
  }

  /** Returns without a promise when no I/O is needed, which is the path of most hits. */
  exact(exactKey: string): Entry | undefined | Promise<Entry | undefined> {
    const id = this.catalog.idOf(exactKey);
    if (id === undefined) return undefined;
    return this.#hot.get(id) ?? this.load([id]).then((loaded) => loaded.get(id));
  }

  async nearest(scope: string, vector: Float32Array, k: number, minSimilarity: number): Promise<Candidate[]> {
    const neighbours = await this.catalog.nearest(scope, vector, k, minSimilarity);
    const loaded = await this.load(neighbours.map(({ id }) => id));
    return neighbours.flatMap(({ id, similarity }) => {
      const entry = loaded.get(id);
      return entry ? [{ entry, similarity }] : [];
    });
  }

  /** The entries come without their vectors. Throws `STORE_UNAVAILABLE`. */
  async load(ids: readonly string[]): Promise<Map<string, Entry>> {
    const loaded = new Map<string, Entry>();
    for (const id of ids) {
      const entry = this.#hot.get(id);
      if (entry) loaded.set(id, entry);
    }
    const cold = ids.filter((id) => !loaded.has(id));
    if (cold.length === 0) return loaded;
    for (const entry of await this.store.read((store) => store.get(cold))) {
      // It may have been invalidated while the store was answering.
      if (this.catalog.has(entry.id)) loaded.set(entry.id, this.#keepHot(entry));
    }
    return loaded;
  }

  /**
   * Makes the entry servable at once, and says whether the store took it. An entry that an invalidation since
   * `epoch` would have deleted is dropped, since it was made from what that invalidation declared out of date.
   */
  async add(entry: Entry, epoch: number): Promise<boolean> {
    const missed = this.#epoch - epoch;
    if (!this.store.writable || missed > this.#invalidations.length) return false;
    if (missed > 0 && this.#invalidations.slice(-missed).some((filter) => matchesFilter(entry, filter))) return false;
    this.catalog.add(entry);
    this.#keepHot(entry);
    // Entries added in one turn share one write.
    this.#batch ??= { entries: [], written: this.#track(Promise.resolve().then(() => this.#writeBatch())) };
    this.#batch.entries.push(entry);
    return this.#batch.written;
  }

  /** Returns how many entries it deleted. Throws `STORE_UNAVAILABLE`. */
  async invalidate(filter: EntryFilter): Promise<number> {
    this.#epoch++;
    if (this.#invalidations.push(filter) > REMEMBERED_INVALIDATIONS) this.#invalidations.shift();
    await Promise.all(this.#writes);
    return this.#delete(filter);
  }

  async close(): Promise<void> {
    clearInterval(this.#purging);
    await Promise.all([...this.#writes, this.follower.stop()]);
    await Promise.all([this.catalog.close(), this.store.close()]);
  }

  async #writeBatch(): Promise<boolean> {
    const entries = this.#batch?.entries ?? [];
    this.#batch = undefined;
    try {
      await this.store.write((store) => store.put(entries));
    } catch {
      for (const { id } of entries) this.catalog.remove(id);
      return false;
    }
    await this.#evict();
    return true;
  }

  async #evict(): Promise<void> {
    const ids = this.catalog.leastRecentlyUsed(this.catalog.size - this.#maxEntries);
    if (ids.length === 0) return;
    for (const id of ids) this.catalog.remove(id);
    await this.store.write((store) => store.delete({ ids })).catch(ignore);
  }

  async #delete(filter: EntryFilter): Promise<number> {
    const ids = await this.store.deleteInBulk((store) => store.delete(filter));
    for (const id of ids) this.catalog.remove(id);
    return ids.length;
  }

  async #purge(): Promise<void> {
    await this.#delete({ expiredBy: Date.now() }).catch(ignore);
  }

  #keepHot(entry: Entry): Entry {
    const light = { ...entry, vector: null };
    this.#hot.set(entry.id, light);
    return light;
  }

  #track<T>(write: Promise<T>): Promise<T> {
    this.#writes.add(write);
    return write.finally(() => this.#writes.delete(write));
  }
}
