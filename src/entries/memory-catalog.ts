import { LRUCache } from 'lru-cache';
import type { Entry, EntryHead, Neighbours } from '../core/entry.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import { type Change, inPages } from '../stores/store.js';
import type { Catalog, CatalogSettings, Search, Soon } from './catalog.js';
import { Listings } from './listings.js';

const HOT_BYTES = 64 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 600;

/** `index: 'memory'`: every entry's keys and vector, and the hot entries whole. */
export class MemoryCatalog implements Catalog {
  readonly #store: GuardedStore;
  readonly #listings: Listings;
  readonly #hot = new LRUCache<string, Entry>({
    maxSize: HOT_BYTES,
    sizeCalculation: ({ payload, text }) => ENTRY_OVERHEAD_BYTES + 2 * (payload.length + text.length),
  });

  constructor(store: GuardedStore, settings: CatalogSettings) {
    this.#store = store;
    this.#listings = new Listings(settings, (id) => this.#hot.delete(id));
  }

  get size(): number {
    return this.#listings.size;
  }

  has(id: string): boolean {
    return this.#listings.has(id);
  }

  idOf(exactKey: string): string | undefined {
    return this.#listings.idOf(exactKey);
  }

  recordIdOf(key: string): string | undefined {
    return this.#listings.idOf(key);
  }

  get recordChanges(): number {
    return this.#listings.recordChanges;
  }

  exact(exactKey: string): Soon<Entry | undefined> {
    const id = this.#listings.idOf(exactKey);
    if (id === undefined) return undefined;
    return this.#hot.get(id) ?? this.load([id]).then((loaded) => loaded.get(id));
  }

  withPlainKey(plainKey: string): Soon<Entry | undefined> {
    return this.exact(this.#listings.exactKeyIn(plainKey) ?? plainKey);
  }

  async load(ids: readonly string[]): Promise<Map<string, Entry>> {
    const loaded = new Map<string, Entry>();
    for (const id of ids) {
      const entry = this.#hot.get(id);
      if (entry) loaded.set(id, entry);
    }
    const cold = ids.filter((id) => !loaded.has(id));
    if (cold.length === 0) return loaded;
    for (const entry of await this.#store.read((store) => store.get(cold))) {
      // It may have been invalidated while the store was answering.
      if (this.#listings.has(entry.id)) loaded.set(entry.id, this.#keepHot(entry));
    }
    return loaded;
  }

  idsThatMayHold(): string[] {
    return this.#listings.ids();
  }

  isSearchable(scope: string): boolean {
    return this.#listings.isSearchable(scope);
  }

  searchableIn(scope: string, limit: number): string[] {
    return this.#listings.searchableIn(scope).slice(-limit).reverse();
  }

  async nearest({ scope, vector, k, minSimilarity }: Search): Promise<Neighbours> {
    const neighbours = await this.#listings.nearest(scope, vector, k, minSimilarity);
    const loaded = await this.load(neighbours.map(({ id }) => id));
    const candidates = neighbours.flatMap(({ id, similarity }) => {
      const entry = loaded.get(id);
      return entry ? [{ entry, similarity }] : [];
    });
    return { candidates, complete: true };
  }

  add(entry: Entry): void {
    this.#listings.add(entry);
    this.#keepHot(entry);
  }

  amend(entry: Entry): void {
    if (this.#listings.has(entry.id)) this.#keepHot(entry);
  }

  discard(id: string): void {
    this.#listings.remove(id);
  }

  written(): void {}

  deleted(ids: readonly string[]): void {
    for (const id of ids) this.#listings.remove(id);
  }

  async apply(changes: readonly Change[], behind: boolean): Promise<void> {
    const written = new Set<string>();
    for (const { type, subject } of changes) {
      if (type === 'written') written.add(subject);
      if (type === 'deleted') {
        written.delete(subject);
        this.#listings.remove(subject);
      }
    }
    await this.#list([...written], behind);
  }

  async reload(stopped: () => boolean): Promise<void> {
    const gone = new Set(this.#listings.ids());
    const added: Pick<EntryHead, 'id' | 'createdAt'>[] = [];
    for await (const ids of this.#store.find({})) {
      if (stopped()) break;
      for (const id of ids) gone.delete(id);
      for (const { id, createdAt } of await this.#list(ids, true)) added.push({ id, createdAt });
    }
    for (const id of gone) this.#listings.remove(id);
    // Use is not stored, so until an entry is used its age decides when it is evicted.
    for (const { id } of added.sort((a, b) => a.createdAt - b.createdAt)) this.#listings.promote(id);
  }

  touch(id: string): void {
    this.#listings.touch(id);
  }

  heardOfUses(ids: readonly string[]): void {
    for (const id of ids) this.#listings.promote(id);
  }

  get hasUnreportedUses(): boolean {
    return this.#listings.unreportedUses.size > 0;
  }

  async reportUses(): Promise<void> {
    const used = [...this.#listings.unreportedUses];
    this.#listings.unreportedUses.clear();
    if (!this.#store.shared) return;
    for (const ids of inPages(used)) await this.#store.write((store) => store.announce(JSON.stringify({ used: ids })));
  }

  *surplus(): Iterable<string> {
    for (let id = this.#listings.surplus(); id; id = this.#listings.surplus()) yield id;
  }

  get unembeddedCount(): number {
    return this.#listings.unembedded.size;
  }

  unembedded(): Set<string> {
    return this.#listings.unembedded;
  }

  embedded(entry: Entry): void {
    if (this.#listings.has(entry.id)) this.#listings.add(entry);
  }

  close(): Promise<void> {
    return this.#listings.close();
  }

  /** Reads only what is not listed, so a process does not fetch its own writes back. */
  async #list(ids: string[], inBulk: boolean): Promise<EntryHead[]> {
    const lacking = ids.filter((id) => !this.#listings.has(id) || this.#listings.unembedded.has(id));
    if (lacking.length === 0) return [];
    const heads = await this.#store[inBulk ? 'readInBulk' : 'read']((store) => store.heads(lacking));
    for (const head of heads) this.#listings.add(head);
    return heads;
  }

  #keepHot(entry: Entry): Entry {
    const light = { ...entry, vector: null };
    this.#hot.set(entry.id, light);
    return light;
  }
}
