import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Request } from '../core/request.js';
import type { GuardedStore } from '../store/guarded-store.js';
import { digest, type Query } from './query.js';

const REGENERATE_WITHIN_MS = 120_000;
const REMEMBERED_REQUESTS = 100_000;

/** Whether the caller asked for a random sample: a temperature over 0, and no seed. */
export const isSampled = ({ temperature = 0, seeded }: Request): boolean => temperature > 0 && !seeded;

const keyOf = ({ request, exactKey }: Query): string | undefined =>
  request.endUser && isSampled(request) ? digest(`regenerate ${exactKey} ${request.endUser}`) : undefined;

/** Recognises a regenerate button: a named end user who repeats a sampled request that was just answered. */
export class Regenerations {
  readonly #store: GuardedStore;
  readonly #askedAt = new LRUCache<string, number>({ maxSize: REMEMBERED_REQUESTS, sizeCalculation: () => 1 });

  constructor(store: GuardedStore) {
    this.#store = store;
  }

  /** Notes the request, and says whether it is such a repeat. Only a request that might be one costs a promise. */
  isRepeat(query: Query): false | Promise<boolean> {
    const key = keyOf(query);
    return key !== undefined && this.#note(key, query.request.time ?? Date.now());
  }

  /** The two minutes count from the end of a slow answer. */
  answered(query: Query): void {
    const key = keyOf(query);
    if (key) this.#askedAt.set(key, query.request.time ?? Date.now());
  }

  async #note(key: string, now: number): Promise<boolean> {
    const repeated = now - (this.#askedAt.get(key) ?? Number.NEGATIVE_INFINITY) < REGENERATE_WITHIN_MS;
    this.#askedAt.set(key, now);
    if (!this.#store.shared) return repeated;
    // The repeat may reach another process, so each request leaves a lease that runs out by itself.
    const self = randomUUID();
    const leasing = this.#store.write(async (store) => {
      const holder = await store.lease(key, self, REGENERATE_WITHIN_MS);
      if (holder === self) return false;
      await store.release(key, holder);
      await store.lease(key, self, REGENERATE_WITHIN_MS);
      return true;
    });
    return (await leasing.catch(() => false)) || repeated;
  }
}
