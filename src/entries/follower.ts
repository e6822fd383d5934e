import { randomUUID } from 'node:crypto';
import { clock } from '../core/clock.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import { type Change, PAGE_LENGTH } from '../stores/store.js';
import type { Catalog } from './catalog.js';

const POLL_EVERY_MS = 100;

export interface NoticeListener {
  onNotice(notice: string): void;
  /** Some changes, and so perhaps some notices, will never be seen. */
  onGap(): void;
  /** The catalog has been read afresh, as it is after a gap. */
  onReload(): void;
}

/** Keeps the catalog equal to the store, which other processes may be changing. */
export class Follower {
  readonly #store: GuardedStore;
  readonly #catalog: Catalog;
  readonly #listener: NoticeListener;
  readonly #polling: NodeJS.Timeout | undefined;
  #last: Change | undefined;
  #current = false;
  #askedAt = 0;
  #stopped = false;
  #running: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(store: GuardedStore, catalog: Catalog, listener: NoticeListener) {
    this.#store = store;
    this.#catalog = catalog;
    this.#listener = listener;
    if (store.shared) this.#polling = setInterval(() => this.catchUp(), POLL_EVERY_MS).unref();
  }

  /** Whether the last attempt to catch up succeeded. */
  get current(): boolean {
    return this.#current;
  }

  /** Whether a change that another process made that long ago may still be unknown here. */
  lagsBy(milliseconds: number): boolean {
    return this.#store.shared && clock.now() - this.#askedAt > milliseconds;
  }

  /** Applies every change made before this call. Callers that arrive together share one pass. Never throws. */
  catchUp(): Promise<void> {
    this.#next ??= this.#running.then(async () => {
      this.#running = this.#next as Promise<void>;
      this.#next = undefined;
      this.#current = await this.#follow().catch(() => false);
    });
    return this.#next;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#polling);
    await (this.#next ?? this.#running);
  }

  async #follow(): Promise<boolean> {
    while (!this.#stopped) {
      const last = this.#last ?? (await this.#reload());
      const askedAt = clock.now();
      const [first, ...changes] = await this.#store.read((store) => store.changesFrom(last.position));
      // The log has been trimmed past our place, or the store was emptied, or restored from an older copy.
      if (first?.position !== last.position || first.subject !== last.subject) {
        this.#last = undefined;
        this.#listener.onGap();
        continue;
      }
      for (const { type, subject } of changes) if (type === 'notice') this.#listener.onNotice(subject);
      await this.#catalog.apply(changes, !this.#current);
      this.#last = changes.at(-1) ?? last;
      if (changes.length + 1 < PAGE_LENGTH) {
        this.#askedAt = askedAt;
        return true;
      }
    }
    return false;
  }

  /** Returns the log's end from before the reload, so that what changes during it is applied afterwards. */
  async #reload(): Promise<Change> {
    this.#current = false;
    const last = await this.#endOfLog();
    await this.#catalog.reload(() => this.#stopped);
    this.#listener.onReload();
    return last;
  }

  async #endOfLog(): Promise<Change> {
    for (;;) {
      const last = await this.#store.read((store) => store.lastChange());
      if (last) return last;
      // Following starts from a position in the log, so an empty log is given a first line.
      await this.#store.delete((store) => store.announce(JSON.stringify({ started: randomUUID() })));
    }
  }
}
