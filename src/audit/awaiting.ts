import { LRUCache } from 'lru-cache';

const MOST_AWAITED = 1000;
const LONGEST_WAIT_MS = 600_000;

/** By exact key, the lookups whose caller is asking the model itself, and may yet bring the answer to `admit`. */
export function awaitingAnswers<Lookup extends object>(): LRUCache<string, Lookup> {
  return new LRUCache({ max: MOST_AWAITED, ttl: LONGEST_WAIT_MS });
}
