import { randomUUID } from 'node:crypto';
import { clock } from '../../core/clock.js';
import type { Entries } from '../../entries/entries.js';
import { DAY_MS } from '../../entries/records.js';
import type { Journal } from '../journal.js';
import { combined, type Snapshot, snapshotOf } from '../report.js';
import { Shelf, type Shelved } from './shelf.js';

/** Past this many records, those of the processes that ended on one day become one. */
const MOST_UNMERGED = 64;
const MERGING_LEASE = 'merging figures';
const MERGING_MS = 60_000;

interface Saved {
  snapshot: Snapshot;
  ended: boolean;
  /** The records that were merged into this one. A crash may have left them behind. */
  covers: string[];
}

function uncovered(records: Shelved<Saved>[]): Shelved<Saved>[] {
  const covered = new Set(records.flatMap(({ value }) => value.covers));
  return records.filter(({ value }) => !covered.has(value.snapshot.id));
}

/** The report's counts, in the store. Each process writes a record of its own, so none can undo another's. */
export class SavedFigures {
  readonly #journal: Journal;
  readonly #entries: Entries;
  readonly #shelf: Shelf<Saved>;
  #lastSaved: string | undefined;
  #lastRead: Snapshot[] = [];

  constructor(journal: Journal) {
    this.#journal = journal;
    this.#entries = journal.parts.entries;
    this.#shelf = new Shelf(this.#entries, 'figures');
    this.#lastSaved = JSON.stringify(this.#current(false));
  }

  /** Every process's figures as last saved, or as last read while the store is failing. */
  async read(): Promise<Snapshot[]> {
    const records = this.#entries.available ? await this.#shelf.all().catch(() => undefined) : undefined;
    if (records) this.#lastRead = uncovered(records).map(({ value }) => value.snapshot);
    return this.#lastRead;
  }

  async save(ended: boolean): Promise<void> {
    const { id } = this.#journal;
    const saved = this.#current(ended);
    const text = JSON.stringify({ ...saved, ended: false });
    // A process that has counted nothing leaves no record.
    if (text === this.#lastSaved && !(ended && this.#shelf.entryIdOf(id))) return;
    if (await this.#shelf.put(id, saved, await this.#entries.beginWrite())) this.#lastSaved = text;
  }

  /** Keeps a report quick where processes are many and short-lived. Throws `STORE_UNAVAILABLE`. */
  async merge(): Promise<void> {
    const entries = this.#entries;
    const { id } = this.#journal;
    if (
      (await this.#shelf.all()).length <= MOST_UNMERGED ||
      !(await entries.leases.claim(MERGING_LEASE, id, MERGING_MS))
    )
      return;
    const records = await this.#shelf.all();
    const counted = new Set(uncovered(records));
    const byDay = new Map<number, Shelved<Saved>[]>();
    for (const record of records) {
      const day = Math.floor(record.entry.expiresAt / DAY_MS);
      if (!counted.has(record)) entries.remove(record.entry.id);
      else if (record.value.ended) byDay.set(day, [...(byDay.get(day) ?? []), record]);
    }
    for (const parts of byDay.values()) if (parts.length > 1) await this.#replace(parts);
    await entries.leases.release(MERGING_LEASE, id);
  }

  async #replace(parts: Shelved<Saved>[]): Promise<void> {
    const snapshots = parts.map(({ value }) => value.snapshot);
    const snapshot = { ...combined(snapshots), id: randomUUID() };
    const merged = { snapshot, ended: true, covers: snapshots.map(({ id }) => id) };
    const lifetimeMs = Math.max(...parts.map(({ entry }) => entry.expiresAt)) - clock.now();
    if (!(await this.#shelf.put(snapshot.id, merged, await this.#entries.beginWrite(), { lifetimeMs }))) return;
    for (const { entry } of parts) this.#entries.remove(entry.id);
  }

  /** Scope splits quote prompts, so they are not written down. */
  #current(ended: boolean): Saved {
    return { snapshot: { ...snapshotOf(this.#journal), splits: [] }, ended, covers: [] };
  }
}
