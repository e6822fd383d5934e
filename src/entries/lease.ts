import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { GuardedStore } from '../stores/guarded-store.js';

/** How long a dead holder delays the others. */
export const LEASE_MS = 3000;
const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 100;
/** Answers that cannot be stored would otherwise be fetched by one process after another. */
const MOST_HOLDERS_AWAITED = 2;

const nothingToRelease = (): void => {};

/**
 * Single-flight across the processes that share a store: waits while another is fetching `key`, and returns the way
 * to release it. When the store fails, the caller goes ahead without the lease.
 */
async function takeTurn(store: GuardedStore, key: string, signal: AbortSignal): Promise<() => void> {
  if (!store.shared) return nothingToRelease;
  const self = randomUUID();
  const ask = (): Promise<string | undefined> =>
    store.write((target) => target.lease(key, self, LEASE_MS)).catch(() => undefined);
  const awaited = new Set<string>();
  let pauseMs = FIRST_PAUSE_MS;
  for (let holder = await ask(); holder !== self; holder = await ask()) {
    if (holder === undefined || signal.aborted || awaited.add(holder).size > MOST_HOLDERS_AWAITED) {
      return nothingToRelease;
    }
    await sleep(pauseMs);
    pauseMs = Math.min(1.5 * pauseMs, LONGEST_PAUSE_MS);
  }
  const renewing = setInterval(ask, LEASE_MS / 3).unref();
  return () => {
    clearInterval(renewing);
    store.write((target) => target.release(key, self)).catch(() => {});
  };
}

/** A lease that nobody releases serves as a mark that runs out by itself. Says whether there was one, and renews it. */
async function mark(store: GuardedStore, key: string, durationMs: number): Promise<boolean> {
  if (!store.shared) return false;
  const self = randomUUID();
  const marking = store.write(async (target) => {
    const holder = await target.lease(key, self, durationMs);
    if (holder === self) return false;
    await target.release(key, holder);
    await target.lease(key, self, durationMs);
    return true;
  });
  return marking.catch(() => false);
}

/** The leases of one process, by which the processes that share a store take turns. */
export class Leases {
  readonly #store: GuardedStore;
  /** The turns that this process holds. */
  readonly #leased = new Set<string>();

  constructor(store: GuardedStore) {
    this.#store = store;
  }

  /** Waits while another process is fetching `key`, and returns the way to let the next one in. */
  async takeTurn(key: string, signal: AbortSignal): Promise<(() => void) | undefined> {
    // A call of this process's that could not be joined is no reason to wait.
    if (this.#leased.has(key)) return undefined;
    const release = await takeTurn(this.#store, key, signal);
    this.#leased.add(key);
    return () => {
      this.#leased.delete(key);
      release();
    };
  }

  /** Sets a mark that every process sees for `durationMs`, and says whether one was there already. */
  mark(key: string, durationMs: number): Promise<boolean> {
    return mark(this.#store, key, durationMs);
  }

  /** Takes or renews a lease, and says whether `holder` has it. Throws `STORE_UNAVAILABLE`. */
  async claim(key: string, holder: string, durationMs: number): Promise<boolean> {
    return (await this.#store.write((store) => store.lease(key, holder, durationMs))) === holder;
  }

  /** Throws `STORE_UNAVAILABLE`. */
  release(key: string, holder: string): Promise<void> {
    return this.#store.write((store) => store.release(key, holder));
  }
}
