import { LRUCache } from 'lru-cache';
import { digest } from '../core/keys.js';
import type { Settings } from '../core/options.js';
import type { Request } from '../core/request.js';
import type { Entries } from '../entries/entries.js';
import type { Query } from './query.js';

const REGENERATE_WITHIN_MS = 120_000;
const REMEMBERED_REQUESTS = 100_000;

/** Whether the caller asked for a random sample: a temperature over 0, and no seed. */
export const isSampled = ({ temperature = 0, seeded }: Request): boolean => temperature > 0 && !seeded;

export const isTooHot = ({ temperature = 0 }: Request, { maxTemperature }: Settings): boolean =>
  temperature > maxTemperature;

const keyOf = ({ request, exactKey }: Query): string | undefined =>
  request.endUsers?.length && isSampled(request)
    ? digest(`regenerate ${exactKey} ${request.endUsers.join('\n')}`)
    : undefined;

/** Recognises a regenerate button: a named end user who repeats a sampled request that was just answered. */
export class Regenerations {
  readonly #entries: Entries;
  readonly #askedAt = new LRUCache<string, number>({ maxSize: REMEMBERED_REQUESTS, sizeCalculation: () => 1 });

  constructor(entries: Entries) {
    this.#entries = entries;
  }

  /** Notes the request, and says whether it is such a repeat. Only a request that might be one costs a promise. */
  isRepeat(query: Query): false | Promise<boolean> {
    const key = keyOf(query);
    return key !== undefined && this.#note(key, query.now);
  }

  /** Restarts the time in which a repeat means "regenerate", since an answer may be slow. */
  answered(query: Query): void {
    const key = keyOf(query);
    if (key) this.#askedAt.set(key, query.now);
  }

  async #note(key: string, now: number): Promise<boolean> {
    const repeated = now - (this.#askedAt.get(key) ?? Number.NEGATIVE_INFINITY) < REGENERATE_WITHIN_MS;
    this.#askedAt.set(key, now);
    // The first request may have reached another process.
    return (await this.#entries.leases.mark(key, REGENERATE_WITHIN_MS)) || repeated;
  }
}
