import { LRUCache } from 'lru-cache';
import type { GuardedStore } from '../stores/guarded-store.js';
import { inPages } from '../stores/store.js';
import type { StoreIndex } from '../stores/store-index.js';

const MOST_USES = 10_000;
const ANNOUNCE_EVERY_MS = 60_000;

/** Takes uses to the store's index, in batches, and to the processes that have their index in memory. */
export class StoreUses {
  readonly #store: GuardedStore;
  readonly #index: StoreIndex;
  /** For each used entry, whether the use was this process's own. */
  readonly #unreported = new Map<string, boolean>();
  readonly #announced = new LRUCache<string, true>({ max: MOST_USES, ttl: ANNOUNCE_EVERY_MS });

  constructor(store: GuardedStore, index: StoreIndex) {
    this.#store = store;
    this.#index = index;
  }

  get unreported(): boolean {
    return this.#unreported.size > 0;
  }

  note(id: string, own: boolean): void {
    if (this.#unreported.size < MOST_USES) this.#unreported.set(id, own);
  }

  /** Throws `STORE_UNAVAILABLE`. */
  async report(): Promise<void> {
    const uses = [...this.#unreported];
    this.#unreported.clear();
    for (const page of inPages(uses)) {
      await this.#store.write(() => this.#index.touch(page.map(([id]) => id)));
      const used = page.filter(([id, own]) => own && !this.#announced.has(id)).map(([id]) => id);
      for (const id of used) this.#announced.set(id, true);
      if (used.length > 0) await this.#store.write((store) => store.announce(JSON.stringify({ used, recorded: true })));
    }
  }
}
