import { randomUUID } from 'node:crypto';
import { Breaker, type Notify } from '../core/breaker.js';
import { withDeadline } from '../core/deadline.js';
import type { EntryFilter } from '../core/entry.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import type { Store } from './store.js';
import type { StoreIndex } from './store-index.js';

/** For work that may touch every entry. */
const BULK_LIMIT_MS = 60_000;

type Operation<T> = (store: Store) => Promise<T>;

/** A host with several addresses fails with an AggregateError, whose own message is empty. */
const reasonOf = (error: unknown): string => messageOf(error instanceof AggregateError ? error.errors[0] : error);

/**
 * Puts a deadline and a breaker before a store, so that a sick one delays a few requests a little and then none.
 * Reads and writes fail apart: a full disk does not stop hits. Every failure is thrown as `STORE_UNAVAILABLE`.
 */
export class GuardedStore {
  readonly #store: Store;
  readonly #timeoutMs: number;
  readonly #reads: Breaker;
  readonly #writes: Breaker;
  /** Each operation under way, with the means to stop waiting for it. */
  readonly #pending = new Map<Promise<unknown>, (reason: unknown) => void>();
  #closed = false;

  constructor(store: Store, timeoutMs: number, notify: Notify) {
    this.#store = store;
    this.#timeoutMs = timeoutMs;
    this.#reads = new Breaker({
      subject: 'reading the store',
      consequence: 'requests bypass the cache',
      probe: () => withDeadline(store.lastChange(), timeoutMs, 'the store'),
      notify,
    });
    this.#writes = new Breaker({
      subject: 'writing to the store',
      consequence: 'nothing new is cached',
      probe: () => withDeadline(store.lease('probe', randomUUID(), 1), timeoutMs, 'the store'),
      notify,
    });
  }

  get shared(): boolean {
    return this.#store.shared;
  }

  /** Unguarded: call it within `read` or `write`. */
  get index(): StoreIndex | undefined {
    return this.#store.index;
  }

  get readable(): boolean {
    return !this.#closed && !this.#reads.open;
  }

  get writable(): boolean {
    return this.readable && !this.#writes.open;
  }

  read<T>(operation: Operation<T>): Promise<T> {
    return this.#attempt(operation, this.#reads, this.readable, this.#timeoutMs);
  }

  write<T>(operation: Operation<T>): Promise<T> {
    return this.#attempt(operation, this.#writes, this.writable, this.#timeoutMs);
  }

  /** Tried even while writes fail, since deleting is how a full store recovers. */
  delete<T>(operation: Operation<T>): Promise<T> {
    return this.#attempt(operation, this.#writes, this.readable, this.#timeoutMs);
  }

  /** May take long, but only for as long as ordinary reads succeed. */
  readInBulk<T>(operation: Operation<T>): Promise<T> {
    return this.#attempt(operation, this.#reads, this.readable, BULK_LIMIT_MS);
  }

  async *find(filter: EntryFilter): AsyncIterable<string[]> {
    const pages = this.#store.find(filter)[Symbol.asyncIterator]();
    for (;;) {
      const page = await this.readInBulk(() => pages.next());
      if (page.done) return;
      if (page.value.length > 0) yield page.value;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#reads.stop();
    this.#writes.stop();
    // A lease that is being released would otherwise delay the next process to ask for it.
    await withDeadline(Promise.allSettled(this.#pending.keys()), this.#timeoutMs, 'the store').catch((error) =>
      this.#abandonAll(error),
    );
    await this.#store.close();
  }

  async #attempt<T>(operation: Operation<T>, breaker: Breaker, allowed: boolean, limitMs: number): Promise<T> {
    if (!allowed) throw new VetocacheError('STORE_UNAVAILABLE', 'the store is failing');
    let abandon: (reason: unknown) => void = () => {};
    const work = new Promise<T>((resolve, reject) => {
      abandon = reject;
      operation(this.#store).then(resolve, reject);
    });
    this.#pending.set(work, abandon);
    try {
      return await withDeadline(work, limitMs, 'the store');
    } catch (error) {
      // Only the message goes on: a driver's error may carry the password, or a prompt.
      const reason = reasonOf(error);
      if (this.readable) breaker.trip(reason);
      if (breaker === this.#reads) this.#abandonAll(error);
      throw new VetocacheError('STORE_UNAVAILABLE', `the store failed: ${reason}`);
    } finally {
      this.#pending.delete(work);
    }
  }

  #abandonAll(reason: unknown): void {
    for (const abandon of this.#pending.values()) abandon(reason);
    this.#pending.clear();
  }
}
