import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Query } from '../../cache/query.js';
import type { Entries } from '../../entries/entries.js';
import { keyStoredAnswer } from './answer-key.js';
import { WordCounts } from './word-counts.js';

const NEWEST_ENTRIES = 5000;
const ENOUGH_EXAMPLES = 500;
const PAGE = 100;
/** In the units of `WordCounts.size`, of about 60 bytes each. */
const SIZES = { all: 1_000_000, oneScope: 200_000 };

interface Counted {
  since: number;
  counts: WordCounts;
  ready: Promise<void>;
}

/**
 * Whether they rest on about as many requests as the shortest proof. A proof outlives an invalidation, and the few
 * entries made since may not have met a rare answer yet.
 */
export const knowsEnough = ({ examples, size }: WordCounts, budget: number): boolean =>
  examples >= Math.min(5 / budget, ENOUGH_EXAMPLES) || size >= SIZES.oneScope / 2;

/** Each scope's word counts. They are derived from its entries, and never stored, since they hold users' words. */
export class ScopeWords {
  readonly #entries: Entries;
  readonly #scopes = new LRUCache<string, Counted>({
    maxSize: SIZES.all,
    sizeCalculation: ({ counts }) => counts.size,
  });

  constructor(entries: Entries) {
    this.#entries = entries;
    entries.onInvalidation(({ kind }) => kind === 'trajectory' || this.#scopes.clear());
  }

  /** Counts the entries made from `since` on. Throws `STORE_UNAVAILABLE`. */
  async of(query: Query, since: number): Promise<WordCounts> {
    let counted = this.#scopes.get(query.scope);
    if (counted?.since !== since || counted.counts.size > SIZES.oneScope) {
      const counts = new WordCounts();
      counted = { since, counts, ready: this.#fill(counts, query, since) };
    }
    // A new object each time, so that the cache weighs it again.
    this.#scopes.set(query.scope, { ...counted });
    await counted.ready.catch((error) => {
      this.#scopes.delete(query.scope);
      throw error;
    });
    return counted.counts;
  }

  /** Nothing, unless they have been counted already. */
  peek(scope: string): WordCounts | undefined {
    return this.#scopes.peek(scope)?.counts;
  }

  async #fill(counts: WordCounts, { scope, request }: Query, since: number): Promise<void> {
    const ids = await this.#entries.searchableIn(scope, NEWEST_ENTRIES);
    for (let start = 0; start < ids.length && counts.size < SIZES.oneScope / 2; start += PAGE) {
      if (start > 0) await nextTurn();
      for (const entry of await this.#entries.read(ids.slice(start, start + PAGE))) {
        if (entry.createdAt >= since) counts.learn(entry.exactKey, entry.text, keyStoredAnswer(entry, request));
      }
    }
  }
}
