import type { Notify } from '../core/breaker.js';
import { clock } from '../core/clock.js';
import { messageOf } from '../core/errors.js';
import { RateLimit } from '../core/rate-limit.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import type { StoreIndex } from '../stores/store-index.js';

const IDLE_MS = 250;
const AFTER_FAILURE_MS = 5000;
const NOTICE_EVERY_MS = 60_000;

/**
 * Keeps the store's index up to date, and returns the way to stop. It works outside the store's deadline and breaker,
 * since its being slow is no reason to bypass the cache. Its timer keeps no process alive.
 */
export function startUpkeep(store: GuardedStore, index: StoreIndex, notify: Notify): () => void {
  const notices = new RateLimit(1, NOTICE_EVERY_MS);
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  let failedAt = 0;

  async function step(): Promise<number> {
    try {
      return store.writable && (await index.maintain()) ? 0 : IDLE_MS;
    } catch (error) {
      // One failure is most likely the start of an outage, of which the store's breaker gives notice.
      const again = clock.now() - failedAt < NOTICE_EVERY_MS;
      failedAt = clock.now();
      if (again && store.writable && notices.take())
        notify(`updating the store's index failed (${messageOf(error)}); rewordings may miss until it recovers`);
      return AFTER_FAILURE_MS;
    }
  }

  function schedule(delayMs: number): void {
    if (!stopped) timer = setTimeout(() => step().then(schedule), delayMs).unref();
  }

  schedule(0);
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
