import { type Entry, type EntryFilter, type EntryHead, matchesFilter } from '../core/entry.js';
import { CHANGE_LOG_LENGTH, type Changes, PAGE_LENGTH, type Store } from './store.js';

export class MemoryStore implements Store {
  readonly #entries = new Map<string, Entry>();
  readonly #idsByExactKey = new Map<string, string>();
  readonly #leases = new Map<string, { holder: string; expiresAt: number }>();
  readonly #log: string[] = [];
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

  async get(ids: readonly string[]): Promise<Entry[]> {
    return this.#find(ids);
  }

  async delete(filter: EntryFilter): Promise<string[]> {
    const { ids, ...conditions } = filter;
    const considered = ids ? this.#find(ids) : [...this.#entries.values()];
    const matching = considered.filter((entry) => matchesFilter(entry, conditions));
    for (const entry of matching) this.#remove(entry);
    return matching.map(({ id }) => id);
  }

  async *scan(): AsyncIterable<EntryHead[]> {
    yield [...this.#entries.values()];
  }

  async cursor(): Promise<string> {
    return String(this.#forgottenChanges + this.#log.length);
  }

  async changes(cursor: string): Promise<Changes | undefined> {
    const start = Number(cursor) - this.#forgottenChanges;
    if (start < 0) return undefined;
    const ids = this.#log.slice(start, start + PAGE_LENGTH);
    return { cursor: String(Number(cursor) + ids.length), ids };
  }

  async lease(key: string, holder: string, durationMs: number): Promise<string> {
    const held = this.#leases.get(key);
    if (held && held.holder !== holder && held.expiresAt > Date.now()) return held.holder;
    this.#leases.set(key, { holder, expiresAt: Date.now() + durationMs });
    return holder;
  }

  async release(key: string, holder: string): Promise<void> {
    if (this.#leases.get(key)?.holder === holder) this.#leases.delete(key);
  }

  async close(): Promise<void> {}

  #find(ids: readonly string[]): Entry[] {
    return [...new Set(ids)].flatMap((id) => this.#entries.get(id) ?? []);
  }

  #write(entry: Entry): void {
    this.#entries.set(entry.id, entry);
    this.#idsByExactKey.set(entry.exactKey, entry.id);
    this.#record(entry.id);
  }

  #remove(entry: Entry): void {
    this.#entries.delete(entry.id);
    this.#idsByExactKey.delete(entry.exactKey);
    this.#record(entry.id);
  }

  #record(id: string): void {
    if (this.#log.push(id) < 2 * CHANGE_LOG_LENGTH) return;
    this.#forgottenChanges += this.#log.splice(0, CHANGE_LOG_LENGTH).length;
  }
}
