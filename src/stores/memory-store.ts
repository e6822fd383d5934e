import { setImmediate as nextTurn } from 'node:timers/promises';
import { clock } from '../core/clock.js';
import { type Entry, type EntryFilter, matchesFilter, type RequestKind } from '../core/entry.js';
import { CHANGE_LOG_LENGTH, type Change, PAGE_LENGTH, SHORT_PAGE_LENGTH, type Store } from './store.js';

const SCANNED_PER_TURN = 5000;

export class MemoryStore implements Store {
  readonly shared = false;
  readonly #entries = new Map<string, Entry>();
  readonly #idsByExactKey = new Map<string, string>();
  readonly #leases = new Map<string, { holder: string; expiresAt: number }>();
  readonly #log: Change[] = [];
  #forgottenChanges = 0;

  async put(entries: readonly Entry[]): Promise<void> {
    for (const entry of entries) {
      const replaced = this.#entries.get(this.#idsByExactKey.get(entry.exactKey) ?? '');
      if (replaced) this.#remove(replaced);
      this.#write(entry);
    }
  }

  async setVector(id: string, embedderId: string, vector: Float32Array): Promise<void> {
    const entry = this.#entries.get(id);
    if (entry) this.#write({ ...entry, embedderId, vector });
  }

  async setRequestKind(id: string, requestKind: RequestKind): Promise<void> {
    const entry = this.#entries.get(id);
    if (entry) this.#write({ ...entry, requestKind });
  }

  async get(ids: readonly string[]): Promise<Entry[]> {
    return this.#existing(ids);
  }

  heads(ids: readonly string[]): Promise<Entry[]> {
    return this.get(ids);
  }

  async idsOf(exactKeys: readonly string[]): Promise<string[]> {
    return exactKeys.flatMap((key) => this.#idsByExactKey.get(key) ?? []);
  }

  async *find({ ids, ...conditions }: EntryFilter): AsyncIterable<string[]> {
    let page: string[] = [];
    let scanned = 0;
    for (const entry of ids ? this.#existing(ids) : [...this.#entries.values()]) {
      if (matchesFilter(entry, conditions)) page.push(entry.id);
      if (++scanned < SCANNED_PER_TURN && page.length < SHORT_PAGE_LENGTH) continue;
      if (page.length > 0) yield page;
      [page, scanned] = [[], 0];
      await nextTurn();
    }
    if (page.length > 0) yield page;
  }

  async delete(ids: readonly string[]): Promise<number> {
    const existing = this.#existing(ids);
    for (const entry of existing) this.#remove(entry);
    return existing.length;
  }

  async announce(notice: string): Promise<void> {
    this.#record('notice', notice);
  }

  async lastChange(): Promise<Change | undefined> {
    return this.#log.at(-1);
  }

  async changesFrom(position: string): Promise<Change[]> {
    const start = Math.max(0, Number(position) - this.#forgottenChanges);
    return this.#log.slice(start, start + PAGE_LENGTH);
  }

  async lease(key: string, holder: string, durationMs: number): Promise<string> {
    const held = this.#leases.get(key);
    if (held && held.holder !== holder && held.expiresAt > clock.now()) return held.holder;
    this.#leases.set(key, { holder, expiresAt: clock.now() + durationMs });
    return holder;
  }

  async release(key: string, holder: string): Promise<void> {
    if (this.#leases.get(key)?.holder === holder) this.#leases.delete(key);
  }

  async close(): Promise<void> {}

  #existing(ids: readonly string[]): Entry[] {
    return [...new Set(ids)].flatMap((id) => this.#entries.get(id) ?? []);
  }

  #write(entry: Entry): void {
    this.#entries.set(entry.id, entry);
    this.#idsByExactKey.set(entry.exactKey, entry.id);
    this.#record('written', entry.id);
  }

  #remove(entry: Entry): void {
    this.#entries.delete(entry.id);
    this.#idsByExactKey.delete(entry.exactKey);
    this.#record('deleted', entry.id);
  }

  #record(type: Change['type'], subject: string): void {
    this.#log.push({ position: String(this.#forgottenChanges + this.#log.length), type, subject });
    if (this.#log.length < CHANGE_LOG_LENGTH + PAGE_LENGTH) return;
    this.#forgottenChanges += this.#log.splice(0, PAGE_LENGTH).length;
  }
}
