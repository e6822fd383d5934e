import { clock } from '../core/clock.js';
import type { EntryFilter } from '../core/entry.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import type { Catalog } from './catalog.js';
import type { Follower } from './follower.js';
import type { Writer } from './writer.js';

const PURGE_EVERY_MS = 60_000;
const RETRY_EVERY_MS = 250;

const ignore = (): void => {};

/** Deletes what is invalidated or has expired, and makes up for deletions that an outage put off. */
export class Deleter {
  readonly #store: GuardedStore;
  readonly #catalog: Catalog;
  readonly #follower: Follower;
  readonly #writer: Writer;
  /** Invalidations that the store failed to take, by their notices. */
  readonly #owed = new Map<string, EntryFilter>();
  readonly #timers = [
    setInterval(() => this.purge(), PURGE_EVERY_MS).unref(),
    setInterval(() => this.#retry(), RETRY_EVERY_MS).unref(),
  ];
  #retrying: Promise<void> | undefined;

  constructor(store: GuardedStore, catalog: Catalog, follower: Follower, writer: Writer) {
    this.#store = store;
    this.#catalog = catalog;
    this.#follower = follower;
    this.#writer = writer;
  }

  /** Whether an invalidation has yet to be carried out. */
  get owes(): boolean {
    return this.#owed.size > 0;
  }

  /** `notice` tells the other processes. Throws `STORE_UNAVAILABLE`, and then keeps trying. */
  async invalidate(notice: string, filter: EntryFilter): Promise<number> {
    try {
      await this.#writer.flush();
      return await this.#carryOut(notice, filter);
    } catch (error) {
      this.#owed.set(notice, filter);
      throw error;
    }
  }

  async purge(): Promise<void> {
    await this.#delete({ expiredBy: clock.now() }).catch(ignore);
  }

  async stop(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    await this.#retry();
  }

  /** The notice goes first: a write that the search then misses comes after it in the log, and its writer sees that. */
  async #carryOut(notice: string, filter: EntryFilter): Promise<number> {
    await this.#store.delete((store) => store.announce(notice));
    const count = await this.#delete(filter);
    // Another process may have deleted some of the same entries first.
    await this.#follower.catchUp();
    return count;
  }

  async #delete(filter: EntryFilter): Promise<number> {
    let count = 0;
    for await (const ids of this.#store.find(filter)) {
      count += await this.#store.delete((store) => store.delete(ids));
      this.#catalog.deleted(ids);
      // Keeps a long run of deletions from pushing this process's place out of the log.
      await this.#follower.catchUp();
    }
    return count;
  }

  #retry(): Promise<void> {
    this.#writer.resume();
    this.#retrying ??= this.#settleOwed()
      .catch(ignore)
      .finally(() => {
        this.#retrying = undefined;
      });
    return this.#retrying;
  }

  async #settleOwed(): Promise<void> {
    for (const [notice, filter] of this.#owed) {
      await this.#carryOut(notice, filter);
      this.#owed.delete(notice);
    }
  }
}
