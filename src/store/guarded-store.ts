import { randomUUID } from 'node:crypto';
import { Breaker, type Notify } from '../core/breaker.js';
import { withDeadline } from '../core/deadline.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import type { Store } from './store.js';

/** For work that no request waits on and that may touch every entry. */
const BULK_LIMIT_MS = 60_000;

type Operation<T> = (store: Store) => Promise<T>;

/**
 * Puts a deadline and a breaker before a store, so that a sick one delays a few requests a little and then none.
 * Reads and writes fail apart: a full disk does not stop hits.
 */
export class GuardedStore {
  readonly #store: Store;
  readonly #timeoutMs: number;
  readonly #reads: Breaker;
  readonly #writes: Breaker;

  constructor(store: Store, timeoutMs: number, notify: Notify) {
    this.#store = store;
    this.#timeoutMs = timeoutMs;
    this.#reads = new Breaker({
      subject: 'reading the store',
      consequence: 'requests bypass the cache',
      probe: () => withDeadline(store.cursor(), timeoutMs, 'the store'),
      notify,
    });
    this.#writes = new Breaker({
      subject: 'writing to the store',
      consequence: 'nothing new is cached',
      probe: () => withDeadline(store.lease('probe', randomUUID(), 1), timeoutMs, 'the store'),
      notify,
    });
  }

  get readable(): boolean {
    return !this.#reads.open;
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

  readInBulk<T>(operation: Operation<T>): Promise<T> {
    return this.#attempt(operation, this.#reads, this.readable, BULK_LIMIT_MS);
  }

  /** Tried even while writes fail, since deleting is how a full store recovers. */
  deleteInBulk<T>(operation: Operation<T>): Promise<T> {
    return this.#attempt(operation, this.#writes, this.readable, BULK_LIMIT_MS);
  }

  async close(): Promise<void> {
    this.#reads.stop();
    this.#writes.stop();
    await this.#store.close();
  }

  async #attempt<T>(operation: Operation<T>, breaker: Breaker, allowed: boolean, limitMs: number): Promise<T> {
    if (!allowed) throw new VetocacheError('STORE_UNAVAILABLE', 'the store is failing');
    try {
      return await withDeadline(operation(this.#store), limitMs, 'the store');
    } catch (cause) {
      breaker.trip(cause);
      throw new VetocacheError('STORE_UNAVAILABLE', `the store failed: ${messageOf(cause)}`, { cause });
    }
  }
}
