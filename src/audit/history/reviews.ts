import { clock } from '../../core/clock.js';
import type { Entries, WriteTicket } from '../../entries/entries.js';
import type { Row } from '../decision-log.js';
import type { Journal } from '../journal.js';
import { KEPT_MS, Shelf } from './shelf.js';

/** How long the rows of a process that has died stay out of reach. */
const LEASE_MS = 10_000;

interface Saved {
  /** The process whose log has the row. */
  holder: string;
  /** In epoch milliseconds. */
  time: number;
  row: Omit<Row, 'startedAt' | 'recount'>;
}

const leaseOf = (holder: string): string => `reviews of ${holder}`;

/**
 * The rows that await review, in the store, each under its principal and users so that erasing those erases it. A row
 * is in one process's log at a time, or a verdict would count twice: a process holds a lease while it has rows, and
 * once that has run out another takes them over.
 */
export class SavedReviews {
  readonly #journal: Journal;
  readonly #entries: Entries;
  readonly #rows: Shelf<Saved>;
  /** The processes that may have rows, so that the store is searched only when one of them has ended. */
  readonly #holders: Shelf<string>;
  /** By row, the entry that holds it. */
  readonly #written = new Map<Row, string>();
  #hasLeased = false;

  constructor(journal: Journal) {
    this.#journal = journal;
    this.#entries = journal.parts.entries;
    this.#rows = new Shelf(this.#entries, 'reviews', { owned: true });
    this.#holders = new Shelf(this.#entries, 'review-holders');
    this.#entries.onReload(() => {
      const stored = [...this.#written].filter(([row, entryId]) => this.#rows.entryIdOf(row.id) === entryId);
      journal.log.eraseAllBut(stored.map(([row]) => row));
      journal.splits.erase();
    });
  }

  /** Makes the store agree with the log, and says whether it now does. Throws `STORE_UNAVAILABLE`. */
  async save(): Promise<boolean> {
    const { log, id } = this.#journal;
    const entries = this.#entries;
    if (this.#written.size === 0 && this.#waiting().size === 0) return true;
    this.#hasLeased = true;
    if (!(await entries.leases.claim(leaseOf(id), id, LEASE_MS))) return false;
    // Taken before the log is read, so that a row erased from here on is not written.
    const ticket = await entries.beginWrite();
    const waiting = this.#waiting();
    const gone = new Set<Row>();
    for (const [row, entryId] of this.#written) {
      // It was erased, or another process took this one for dead.
      if (this.#rows.entryIdOf(row.id) !== entryId) gone.add(row);
      else if (waiting.delete(row)) continue;
      else entries.remove(entryId);
      this.#written.delete(row);
    }
    if (gone.size > 0) log.drop((row) => gone.has(row));
    const unwritten = [...waiting].filter((row) => !gone.has(row));
    if (unwritten.length === 0) return true;
    if (!(await this.#holders.put(id, id, ticket))) return false;
    await Promise.all(unwritten.map((row) => this.#write(row, ticket)));
    return unwritten.every((row) => this.#written.has(row) || log.erased(row));
  }

  /** Takes into this process's log the rows of those that have ended. Throws `STORE_UNAVAILABLE`. */
  async takeOver(): Promise<void> {
    const { id, log, budget, parts } = this.#journal;
    const entries = this.#entries;
    const ended = new Map<string, string>();
    for (const { entry, value: holder } of await this.#holders.all())
      if (holder !== id && (await entries.leases.claim(leaseOf(holder), id, LEASE_MS))) ended.set(holder, entry.id);
    if (ended.size === 0) return;

    const known = new Set(log.select(({ comparison }) => comparison !== undefined).map((row) => row.id));
    const found = (await this.#rows.all()).filter(({ value }) => ended.has(value.holder) && !known.has(value.row.id));
    // A long search may have outlasted a lease.
    for (const holder of ended.keys()) if (!(await entries.leases.claim(leaseOf(holder), id, LEASE_MS))) return;
    await entries.beginWrite();
    const clockOffset = clock.now() - performance.now();
    const taken = new Map<Row, string>();
    for (const { entry, value } of found.sort((a, b) => a.value.time - b.value.time)) {
      // It may have been erased since it was read.
      if (entries.records.idOf(entry.exactKey) !== entry.id) continue;
      const { id: rowId, namespace, withheld, question } = value.row;
      const recount = budget.reopen(namespace, rowId, withheld !== 'error_budget');
      const row = { ...value.row, startedAt: value.time - clockOffset, recount };
      if (question === undefined || parts.settings.decisionLog.text) log.restore(row);
      taken.set(row, entry.id);
    }
    const waiting = this.#waiting();
    for (const [row, entryId] of taken) if (!waiting.has(row)) entries.remove(entryId);
    if (await this.save()) for (const entryId of ended.values()) entries.remove(entryId);
  }

  /** Lets another process take the rows over at once. Throws `STORE_UNAVAILABLE`. */
  async release(): Promise<void> {
    const { id } = this.#journal;
    if (this.#hasLeased) await this.#entries.leases.release(leaseOf(id), id);
  }

  #waiting(): Set<Row> {
    const oldest = performance.now() - KEPT_MS;
    return new Set(
      this.#journal.log.awaitingReview().filter(({ pair, startedAt }) => !pair?.noStore && startedAt > oldest),
    );
  }

  async #write(whole: Row, ticket: WriteTicket): Promise<void> {
    const { startedAt, recount: _, ...row } = whole;
    const age = Math.round(performance.now() - startedAt);
    const saved = { holder: this.#journal.id, time: clock.now() - age, row };
    const options = { principal: row.principal, users: row.users, lifetimeMs: KEPT_MS - age };
    const entryId = await this.#rows.put(row.id, saved, ticket, options);
    if (entryId) this.#written.set(whole, entryId);
  }
}
