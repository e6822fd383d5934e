import { LRUCache } from 'lru-cache';
import type { Notify } from '../core/breaker.js';
import { clock } from '../core/clock.js';
import type { Entry, Neighbours } from '../core/entry.js';
import { cosine } from '../search/vector.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import type { Change } from '../stores/store.js';
import type { RecordHead, StoreIndex } from '../stores/store-index.js';
import type { Catalog, CatalogSettings, Search } from './catalog.js';
import { Keyed } from './keyed.js';
import { StoreUses } from './store-uses.js';
import { startUpkeep } from './upkeep.js';

const UNEMBEDDED = { atOnce: 100, remembered: 5000 };

/** `index: 'store'`: it asks the store, and holds only the writes that are under way and the keys of `feedback` records. */
export class StoreCatalog implements Catalog {
  size = 0;
  unembeddedCount = 0;
  readonly #store: GuardedStore;
  readonly #index: StoreIndex;
  readonly #settings: CatalogSettings;
  readonly #uses: StoreUses;
  readonly #stopUpkeep: () => void;
  readonly #unwritten = new Keyed<Entry>();
  readonly #undeleted = new Set<string>();
  readonly #records = new Keyed<RecordHead>();
  readonly #unembedded = new Set<string>();
  /** What has been offered for embedding, and has no vector yet. */
  readonly #offered = new LRUCache<string, true>({ max: UNEMBEDDED.remembered });

  constructor(store: GuardedStore, index: StoreIndex, settings: CatalogSettings, notify: Notify) {
    this.#store = store;
    this.#index = index;
    this.#settings = settings;
    this.#uses = new StoreUses(store, index);
    this.#stopUpkeep = startUpkeep(store, index, notify);
  }

  async has(id: string): Promise<boolean> {
    if (this.#unwritten.withId(id)) return true;
    return (await this.#store.read(() => this.#index.has(id))) && !this.#undeleted.has(id);
  }

  async idOf(exactKey: string): Promise<string | undefined> {
    const id = this.#unwritten.withKey(exactKey)?.id ?? (await this.#store.read((store) => store.idsOf([exactKey])))[0];
    return id !== undefined && this.#undeleted.has(id) ? undefined : id;
  }

  recordIdOf(key: string): string | undefined {
    return (this.#unwritten.withKey(key) ?? this.#records.withKey(key))?.id;
  }

  get recordChanges(): number {
    return this.#records.changes;
  }

  async exact(exactKey: string): Promise<Entry | undefined> {
    const unwritten = this.#unwritten.withKey(exactKey);
    return unwritten ?? this.#unlessOutdated(await this.#store.read(() => this.#index.withExactKey(exactKey)));
  }

  async withPlainKey(plainKey: string): Promise<Entry | undefined> {
    const unwritten = this.#unwritten.withKey(plainKey);
    return unwritten ?? this.#unlessOutdated(await this.#store.read(() => this.#index.unsearchedIn(plainKey)));
  }

  async load(ids: readonly string[]): Promise<Map<string, Entry>> {
    const entries = ids.length > 0 ? await this.#store.read(() => this.#index.get(ids)) : [];
    return new Map(entries.filter((entry) => this.#unlessOutdated(entry)).map((entry) => [entry.id, entry]));
  }

  async idsThatMayHold(text: string): Promise<string[]> {
    const found = new Set([...this.#unwritten.values()].map(({ id }) => id));
    for (let after: string | null = ''; after !== null; ) {
      const start: string = after;
      const { ids, next } = await this.#store.readInBulk(() => this.#index.holding(text, start));
      for (const id of ids) found.add(id);
      after = next;
    }
    return [...found];
  }

  async isSearchable(scope: string): Promise<boolean> {
    return (await this.searchableIn(scope, 1)).length > 0;
  }

  searchableIn(scope: string, limit: number): Promise<string[]> {
    return this.#store.read(() => this.#index.searchableIn(scope, this.#settings.embedderId, limit));
  }

  async nearest({ exhaustive = false, ...search }: Search): Promise<Neighbours> {
    const { vector, k, minSimilarity } = search;
    const asked = { ...search, exhaustive, embedderId: this.#settings.embedderId, now: clock.now() };
    const { nominees, complete } = await this.#store.read(() => this.#index.search(asked));
    const nearest = nominees
      .flatMap(({ id, vector: stored }) =>
        stored?.length === vector.length ? [{ id, similarity: cosine(vector, stored) }] : [],
      )
      .filter(({ similarity }) => similarity >= minSimilarity)
      .sort((a, b) => b.similarity - a.similarity)
      .slice(0, k);
    const loaded = await this.load(nearest.map(({ id }) => id));
    const candidates = nearest.flatMap(({ id, similarity }) => {
      const entry = loaded.get(id);
      return entry ? [{ entry, similarity }] : [];
    });
    // An entry that went meanwhile may have been replaced by a dissenter.
    return { candidates, complete: complete && candidates.length === nearest.length };
  }

  add(entry: Entry): void {
    this.#unwritten.add({ ...entry, vector: null });
  }

  amend(entry: Entry): void {
    if (this.#unwritten.withId(entry.id)) this.add(entry);
  }

  discard(id: string): void {
    this.#unwritten.delete(id);
    this.#records.delete(id);
    this.#undeleted.add(id);
  }

  written(ids: readonly string[]): void {
    for (const id of ids) {
      const entry = this.#unwritten.withId(id);
      if (entry?.kind === 'feedback') this.#records.add({ id, exactKey: entry.exactKey });
      this.#unwritten.delete(id);
    }
  }

  deleted(ids: readonly string[]): void {
    for (const id of ids) {
      this.#records.delete(id);
      this.#undeleted.delete(id);
    }
  }

  async apply(changes: readonly Change[], behind: boolean): Promise<void> {
    const changed = changes.filter(({ type }) => type !== 'notice');
    if (changed.length === 0) return;
    const written = changed.filter(({ type }) => type === 'written').map(({ subject }) => subject);
    const [size, records] = await this.#store[behind ? 'readInBulk' : 'read'](() =>
      Promise.all([this.#index.size(), written.length > 0 ? this.#index.records(written) : []]),
    );
    this.size = size;
    for (const { type, subject } of changed) {
      if (type === 'deleted') {
        this.#records.delete(subject);
        this.#unwritten.delete(subject);
      }
      this.#unembedded.delete(subject);
      this.#offered.delete(subject);
    }
    for (const record of records) if (!this.#undeleted.has(record.id)) this.#records.add(record);
  }

  async reload(): Promise<void> {
    const index = this.#index;
    const [size, unembedded, records] = await this.#store.readInBulk(() =>
      Promise.all([index.size(), index.countUnembedded(this.#settings.embedderId), index.records()]),
    );
    this.size = size;
    this.unembeddedCount = unembedded;
    this.#records.clear();
    for (const record of records) if (!this.#undeleted.has(record.id)) this.#records.add(record);
  }

  touch(id: string): void {
    this.#uses.note(id, true);
  }

  heardOfUses(ids: readonly string[], recorded: boolean): void {
    if (!recorded) for (const id of ids) this.#uses.note(id, false);
  }

  get hasUnreportedUses(): boolean {
    return this.#uses.unreported;
  }

  reportUses(): Promise<void> {
    return this.#uses.report();
  }

  async surplus(): Promise<string[]> {
    await this.reportUses();
    const { ids, size } = await this.#store.write(() => this.#index.surplus(this.#settings.maxEntries));
    this.size = size;
    return ids;
  }

  async unembedded(): Promise<Set<string>> {
    if (this.#unembedded.size > 0) return this.#unembedded;
    const ids = await this.#store.readInBulk(() =>
      this.#index.unembedded(this.#settings.embedderId, [...this.#offered.keys()], UNEMBEDDED.atOnce),
    );
    for (const id of ids) {
      this.#unembedded.add(id);
      this.#offered.set(id, true);
    }
    if (ids.length < UNEMBEDDED.atOnce) this.unembeddedCount = ids.length;
    return this.#unembedded;
  }

  embedded(): void {}

  async close(): Promise<void> {
    this.#stopUpkeep();
  }

  /** Nothing, if this process is about to delete or replace the entry. */
  #unlessOutdated(entry: Entry | undefined): Entry | undefined {
    if (!entry || this.#undeleted.has(entry.id)) return undefined;
    return (this.#unwritten.withKey(entry.exactKey) ?? entry).id === entry.id ? entry : undefined;
  }
}
