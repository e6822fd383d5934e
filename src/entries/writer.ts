import { type Entry, type EntryFilter, matchesFilter } from '../core/entry.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import { inPages, PAGE_LENGTH } from '../stores/store.js';
import type { Catalog } from './catalog.js';
import type { Follower } from './follower.js';

/** Small enough to be written well within the store's deadline. */
const BATCH_CHARACTERS = 4 * 2 ** 20;

interface Queued {
  entry: Entry;
  settle(stored: boolean): void;
}

/** Takes new entries to the store, in order and in batches, and evicts to make room for them. */
export class Writer {
  readonly #store: GuardedStore;
  readonly #catalog: Catalog;
  readonly #follower: Follower;
  readonly #queue = new Map<string, Queued>();
  readonly #results = new Set<Promise<boolean>>();
  /** Entries that may reach the store just after another process's invalidation has looked for them. */
  readonly #unconfirmed = new Map<string, Entry>();
  readonly #toDelete = new Set<string>();
  #running: Promise<void> | undefined;

  constructor(store: GuardedStore, catalog: Catalog, follower: Follower) {
    this.#store = store;
    this.#catalog = catalog;
    this.#follower = follower;
  }

  /** Says whether the store took the entry. */
  write(entry: Entry): Promise<boolean> {
    this.#unconfirmed.set(entry.id, entry);
    const result = new Promise<boolean>((settle) => this.#queue.set(entry.id, { entry, settle }));
    this.#results.add(result);
    this.resume();
    return result.finally(() => this.#results.delete(result));
  }

  delete(id: string): void {
    this.#discard(id);
    this.resume();
  }

  /** Takes back the latest writes that match. */
  retract(filter: EntryFilter): void {
    for (const entry of this.#unconfirmed.values()) if (matchesFilter(entry, filter)) this.#discard(entry.id);
    this.resume();
  }

  /** Starts on whatever is left to do, such as deletions that an outage put off. */
  resume(): void {
    const pending = this.#queue.size + this.#toDelete.size + Number(this.#catalog.hasUnreportedUses);
    if (pending > 0) this.#running ??= Promise.resolve().then(() => this.#run());
  }

  /** Waits for the entries handed over so far. */
  async flush(): Promise<void> {
    await Promise.all(this.#results);
  }

  async finish(): Promise<void> {
    this.resume();
    await this.#running;
  }

  async #run(): Promise<void> {
    let healthy: boolean;
    do {
      const batch = this.#takeBatch();
      const stored = await this.#put(batch.map(({ entry }) => entry));
      if (stored) await this.#evict().catch(() => {});
      healthy = await this.#deleteDiscarded();
      for (const { settle } of batch) settle(stored);
      await this.#catalog.reportUses().catch(() => {});
      // Any invalidation that this pass does not bring was announced after the write, and so finds it in the store.
      await this.#follower.catchUp();
      if (!this.#follower.current) continue;
      for (const id of this.#unconfirmed.keys()) {
        if (this.#queue.has(id)) break;
        this.#unconfirmed.delete(id);
      }
    } while (this.#queue.size > 0 || (healthy && this.#toDelete.size > 0));
    this.#running = undefined;
  }

  #takeBatch(): Queued[] {
    const batch: Queued[] = [];
    let characters = 0;
    for (const [id, queued] of this.#queue) {
      this.#queue.delete(id);
      characters += queued.entry.text.length + queued.entry.payload.length;
      if (batch.push(queued) === PAGE_LENGTH || characters >= BATCH_CHARACTERS) break;
    }
    return batch;
  }

  async #put(entries: Entry[]): Promise<boolean> {
    if (entries.length === 0) return false;
    // A store that nobody else will read needs no second copy of what the index holds.
    const kept = this.#store.shared ? entries : entries.map((entry) => ({ ...entry, embedderId: null, vector: null }));
    try {
      await this.#store.write((store) => store.put(kept));
      this.#catalog.written(entries.map(({ id }) => id));
      return true;
    } catch {
      // A write that timed out may still arrive, after an invalidation that should have removed it.
      for (const { id } of entries) this.#discard(id);
      return false;
    }
  }

  async #evict(): Promise<void> {
    for (const id of await this.#catalog.surplus()) this.#discard(id);
  }

  #discard(id: string): void {
    this.#catalog.discard(id);
    this.#unconfirmed.delete(id);
    const queued = this.#queue.get(id);
    if (!queued) return void this.#toDelete.add(id);
    this.#queue.delete(id);
    this.#catalog.deleted([id]);
    queued.settle(false);
  }

  async #deleteDiscarded(): Promise<boolean> {
    try {
      for (const ids of inPages([...this.#toDelete])) {
        await this.#store.delete((store) => store.delete(ids));
        this.#catalog.deleted(ids);
        for (const id of ids) this.#toDelete.delete(id);
      }
      return true;
    } catch {
      return false;
    }
  }
}
