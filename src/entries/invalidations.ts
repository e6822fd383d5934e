import { randomUUID } from 'node:crypto';
import { type Entry, type EntryFilter, matchesFilter } from '../core/entry.js';
import { isObject, type JsonObject } from '../core/json.js';

const REMEMBERED = 1000;

/** The latest invalidations, by this process or another, for judging answers that were being made meanwhile. */
export class Invalidations {
  readonly #origin = randomUUID();
  readonly #recent: EntryFilter[] = [];
  #epoch = 0;

  get epoch(): number {
    return this.#epoch;
  }

  note(filter: EntryFilter): void {
    this.#epoch++;
    if (this.#recent.push(filter) > REMEMBERED) this.#recent.shift();
  }

  /** Whether an invalidation since `epoch` would, or may, have deleted the entry. */
  wouldHaveDeleted(entry: Entry, epoch: number): boolean {
    const missed = this.#epoch - epoch;
    if (missed <= 0) return false;
    return missed > this.#recent.length || this.#recent.slice(-missed).some((filter) => matchesFilter(entry, filter));
  }

  toNotice(filter: EntryFilter): string {
    return JSON.stringify({ origin: this.#origin, invalidate: filter });
  }

  /** Gives nothing for this process's own notices, nor for those of another kind. */
  fromNotice({ origin, invalidate }: JsonObject): EntryFilter | undefined {
    return origin !== this.#origin && isObject(invalidate) ? invalidate : undefined;
  }
}
