import { clock } from '../core/clock.js';
import { type Entry, REPLY_NAMESPACE } from '../core/entry.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import { inPages } from '../stores/store.js';
import { toLine } from './entry-lines.js';

/** Few, since an entry may be large. */
const READ_AT_ONCE = 64;

const isLasting = ({ expiresAt, kind, namespace }: Entry): boolean =>
  expiresAt > clock.now() && !(kind === 'feedback' && namespace === REPLY_NAMESPACE);

/** The lines of every entry that has not expired, a few at a time. Throws `STORE_UNAVAILABLE`. */
export async function* exportLines(store: GuardedStore): AsyncIterable<string[]> {
  for await (const page of store.find({})) {
    for (const ids of inPages(page, READ_AT_ONCE)) {
      const entries = await store.read((source) => source.get(ids));
      yield entries.filter(isLasting).map(toLine);
    }
  }
}
