import type { Notify } from './breaker.js';
import { withDeadline } from './deadline.js';
import { messageOf } from './errors.js';
import { RateLimit } from './rate-limit.js';

const COMPLAIN_EVERY_MS = 60_000;

/** Work that no client waits for, and whose failure no client sees. */
export class Background {
  readonly #notify: Notify;
  readonly #tasks = new Set<Promise<unknown>>();
  readonly #running = new Set<AbortController>();
  readonly #complaints = new RateLimit(1, COMPLAIN_EVERY_MS);
  #stopped = false;

  constructor(notify: Notify) {
    this.#notify = notify;
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  run(work: Promise<unknown>): void {
    const task = work
      .catch((error) => this.complain('work in the background failed', error))
      .finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
  }

  /** Gives `work` a signal that is aborted at the deadline, or when the cache closes. */
  async within<Result>(limitMs: number, work: (signal: AbortSignal) => Result | Promise<Result>): Promise<Result> {
    const abort = new AbortController();
    const aborted = new Promise<never>((_, reject) => {
      abort.signal.onabort = () => reject(abort.signal.reason);
    });
    const timer = setTimeout(() => abort.abort(new Error(`no answer within ${limitMs} ms`)), limitMs).unref();
    this.#running.add(abort);
    try {
      return await Promise.race([work(abort.signal), aborted]);
    } finally {
      clearTimeout(timer);
      this.#running.delete(abort);
    }
  }

  complain(subject: string, error: unknown): void {
    if (!this.#stopped && this.#complaints.take()) this.#notify(`${subject}: ${messageOf(error)}`);
  }

  /** Waits for the work that is under way now, for `limitMs` at the most. */
  async settle(limitMs: number): Promise<void> {
    if (this.#tasks.size > 0) await withDeadline(Promise.all(this.#tasks), limitMs, 'the audit').catch(() => {});
  }

  stop(): void {
    this.#stopped = true;
    for (const abort of this.#running) abort.abort();
  }
}
