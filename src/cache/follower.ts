import type { GuardedStore } from '../store/guarded-store.js';
import type { Catalog } from './catalog.js';

const POLL_EVERY_MS = 200;

/** Keeps the catalog equal to the store, which other processes may be changing. */
export class Follower {
  readonly #store: GuardedStore;
  readonly #catalog: Catalog;
  readonly #polling = setInterval(() => this.catchUp(), POLL_EVERY_MS).unref();
  #cursor: string | undefined;
  #current = false;
  #running: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(store: GuardedStore, catalog: Catalog) {
    this.#store = store;
    this.#catalog = catalog;
  }

  /** Whether the last attempt to catch up succeeded. */
  get current(): boolean {
    return this.#current;
  }

  /** Applies every change made before this call. Callers that arrive together share one pass. Never throws. */
  catchUp(): Promise<void> {
    this.#next ??= this.#running.then(async () => {
      this.#running = this.#next as Promise<void>;
      this.#next = undefined;
      this.#current = await this.#follow().then(
        () => true,
        () => false,
      );
    });
    return this.#next;
  }

  async stop(): Promise<void> {
    clearInterval(this.#polling);
    await (this.#next ?? this.#running);
  }

  async #follow(): Promise<void> {
    for (;;) {
      const cursor = this.#cursor ?? (await this.#rescan());
      const changes = await this.#store.read((store) => store.changes(cursor));
      if (changes) await this.#refresh(changes.ids);
      this.#cursor = changes?.cursor;
      if (changes?.ids.length === 0) return;
    }
  }

  async #refresh(ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    const gone = new Set(ids);
    for (const entry of await this.#store.read((store) => store.get(ids))) {
      gone.delete(entry.id);
      this.#catalog.add(entry);
    }
    for (const id of gone) this.#catalog.remove(id);
  }

  /** Returns the cursor from before the scan, so that what changes during it is applied afterwards. */
  async #rescan(): Promise<string> {
    this.#current = false;
    const gone = new Set(this.#catalog.ids());
    const { cursor, pages } = await this.#store.read(async (store) => ({
      cursor: await store.cursor(),
      pages: store.scan()[Symbol.asyncIterator](),
    }));
    for (;;) {
      const page = await this.#store.readInBulk(() => pages.next());
      if (page.done) break;
      for (const head of page.value) {
        gone.delete(head.id);
        this.#catalog.add(head);
      }
    }
    for (const id of gone) this.#catalog.remove(id);
    return cursor;
  }
}
