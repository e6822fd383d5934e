import { randomUUID } from 'node:crypto';
import type { Notify } from '../core/breaker.js';
import type { Entry, EntryFilter, Neighbours, RequestKind } from '../core/entry.js';
import { VetocacheError } from '../core/errors.js';
import { isObject, parseJsonOrUndefined } from '../core/json.js';
import type { Embeddings } from '../models/embeddings.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import { inPages } from '../stores/store.js';
import { Backfill } from './backfill.js';
import type { Catalog, CatalogSettings, Search, Soon } from './catalog.js';
import { Deleter } from './deleter.js';
import { Follower } from './follower.js';
import { Invalidations } from './invalidations.js';
import { Leases } from './lease.js';
import { MemoryCatalog } from './memory-catalog.js';
import { Peers } from './peers.js';
import { type Records, recordEntry } from './records.js';
import { StoreCatalog } from './store-catalog.js';
import { Writer } from './writer.js';

/** Nothing is served from an older view of the store, even by a process that was suspended and so has not polled. */
const STALEST_MS = 1000;
/** A search costs more than a poll, and a rewording often follows its original at once, to another replica. */
const STALEST_FOR_SEARCH_MS = 5;

/** Marks the beginning of a write, so that an answer made before an invalidation is not stored after it. */
export interface WriteTicket {
  readonly epoch: number;
}

const ignore = (): void => {};

/**
 * The one door to the stored entries. Behind it are a catalog, the store, and the follower
 * of its change log. Every read and write here catches up with other processes as far as it needs to.
 */
export class Entries {
  readonly leases: Leases;
  readonly #catalog: Catalog;
  readonly #store: GuardedStore;
  readonly #follower: Follower;
  readonly #writer: Writer;
  readonly #deleter: Deleter;
  readonly #invalidations = new Invalidations();
  readonly #invalidationListeners: ((filter: EntryFilter) => void)[] = [];
  readonly #noticeListeners: ((notice: string) => void)[] = [];
  readonly #reloadListeners: (() => void)[] = [];
  #backfill: Backfill | undefined;

  private constructor(store: GuardedStore, catalog: Catalog) {
    this.#store = store;
    this.#catalog = catalog;
    this.leases = new Leases(store);
    this.#follower = new Follower(store, this.#catalog, {
      onNotice: (notice) => this.#hear(notice),
      onGap: () => this.#heardOf({}),
      onReload: () => {
        for (const listener of this.#reloadListeners) listener();
      },
    });
    this.#writer = new Writer(store, this.#catalog, this.#follower);
    this.#deleter = new Deleter(store, this.#catalog, this.#follower, this.#writer);
  }

  static async open(store: GuardedStore, settings: CatalogSettings, notify: Notify): Promise<Entries> {
    const { index } = store;
    const catalog = index ? new StoreCatalog(store, index, settings, notify) : new MemoryCatalog(store, settings);
    const entries = new Entries(store, catalog);
    await entries.#follower.catchUp();
    const purged = entries.#deleter.purge();
    // With the index in the store, nothing at start may take longer for there being more entries.
    if (!index) await purged;
    return entries;
  }

  /** False while this process may hold something that has been invalidated. */
  get available(): boolean {
    return this.#follower.current && this.#store.readable && !this.#deleter.owes;
  }

  /** Whether another process, now or later, can open the same data. */
  get shared(): boolean {
    return this.#store.shared;
  }

  get writable(): boolean {
    return this.#store.writable;
  }

  /** How many entries count toward the size cap. */
  get size(): number {
    return this.#catalog.size;
  }

  /** How many entries wait for a vector from the present embedder. */
  get unembedded(): number {
    return this.#catalog.unembeddedCount;
  }

  /** How many invalidations this process has heard of. */
  get invalidations(): number {
    return this.#invalidations.epoch;
  }

  readonly records: Records = {
    has: (key) => this.#catalog.recordIdOf(key) !== undefined,
    idOf: (key) => this.#catalog.recordIdOf(key),
    get: async (key) => {
      const entry = await this.exact(key);
      return entry && JSON.parse(entry.payload);
    },
    put: async (key, value, options) => this.add(recordEntry(key, value, options), await this.beginWrite()),
    delete: async (key) => {
      await this.#refresh();
      const id = await this.#catalog.idOf(key);
      if (id !== undefined) await this.invalidate({ ids: [id] });
      return id !== undefined;
    },
    values: () => this.#recordValues(),
    idsOfPrincipal: (principal) =>
      this.#store.read(async (store) => {
        const found: string[] = [];
        for await (const ids of store.find({ kind: 'feedback', principal })) found.push(...ids);
        return found;
      }),
    withIds: async (ids) => {
      const values = new Map();
      for (const page of inPages(ids))
        for (const { id, payload } of await this.#store.read((store) => store.get(page)))
          values.set(id, JSON.parse(payload));
      return values;
    },
    changes: () => this.#catalog.recordChanges,
  };

  /** Starts to embed, in the embedder's spare time, the entries that lack a vector. */
  startBackfill(embeddings: Embeddings): void {
    this.#backfill ??= new Backfill({ catalog: this.#catalog, store: this.#store }, embeddings);
  }

  /** Joins the other processes that share the store, which may then ask this one questions. */
  joinPeers(answer: (question: unknown) => Promise<unknown>): Peers {
    const peers = new Peers(this.#store, answer);
    this.#noticeListeners.push((notice) => peers.hear(notice));
    return peers;
  }

  has(id: string): Soon<boolean> {
    return this.#catalog.has(id);
  }

  /** Nothing, too, if the store fails. */
  idOf(exactKey: string): Soon<string | undefined> {
    const id = this.#catalog.idOf(exactKey);
    return id instanceof Promise ? id.catch(() => undefined) : id;
  }

  /** Notes a hit, so that the entry is evicted later. */
  touch(id: string): void {
    this.#catalog.touch(id);
  }

  /** At least the entries whose payload holds `text`, whichever process wrote them. Throws `STORE_UNAVAILABLE`. */
  async idsThatMayHold(text: string): Promise<string[]> {
    await this.#refresh();
    return this.#catalog.idsThatMayHold(text);
  }

  /** Whether a search of `scope` has anything to find, as of the last look at the change log. */
  isSearchable(scope: string): Soon<boolean> {
    return this.#catalog.isSearchable(scope);
  }

  /** The ids of the newest entries that a search of `scope` can find, newest first. It is slow. */
  searchableIn(scope: string, limit: number): Soon<string[]> {
    return this.#catalog.searchableIn(scope, limit);
  }

  /** Reads entries without keeping them in memory. Throws `STORE_UNAVAILABLE`. */
  read(ids: readonly string[]): Promise<Entry[]> {
    return this.#store.readInBulk((store) => store.get(ids));
  }

  /** Tells `listener` of every invalidation, whichever process made it. Any that were missed come as an empty filter. */
  onInvalidation(listener: (filter: EntryFilter) => void): void {
    this.#invalidationListeners.push(listener);
  }

  /** Tells `listener` when this process has read the store afresh, because it had lost its place in the change log. */
  onReload(listener: () => void): void {
    this.#reloadListeners.push(listener);
  }

  /** Tells `listener` of every notice in the change log from now on, this process's own among them. */
  onNotice(listener: (notice: string) => void): void {
    this.#noticeListeners.push(listener);
  }

  /** Tells the other processes, if the store will take it. */
  announce(notice: string): void {
    if (this.#store.shared) this.#store.delete((store) => store.announce(notice)).catch(ignore);
  }

  /** Returns without a promise when no I/O is needed, which is the path of most hits. */
  exact(exactKey: string): Soon<Entry | undefined> {
    if (!this.#follower.lagsBy(STALEST_MS)) return this.#catalog.exact(exactKey);
    return this.#refresh().then(() => this.#catalog.exact(exactKey));
  }

  /** Like `exact`, but it finds what another process has only just written too. Throws `STORE_UNAVAILABLE`. */
  async latest(exactKey: string): Promise<Entry | undefined> {
    if ((await this.idOf(exactKey)) === undefined) await this.#refresh();
    return this.exact(exactKey);
  }

  /** The entry whose request has this exact key in its plain form, whatever shape it came in. */
  async withPlainKey(plainKey: string): Promise<Entry | undefined> {
    if (this.#follower.lagsBy(STALEST_FOR_SEARCH_MS)) await this.#refresh();
    return this.#catalog.withPlainKey(plainKey);
  }

  async nearest(search: Search): Promise<Neighbours> {
    if (this.#follower.lagsBy(STALEST_FOR_SEARCH_MS)) await this.#refresh();
    return this.#catalog.nearest(search);
  }

  /** The matching entries, expired or not, a page at a time and in any order. Throws `STORE_UNAVAILABLE`. */
  async *find(filter: EntryFilter): AsyncIterable<Entry[]> {
    for await (const ids of this.#store.find(filter)) yield await this.read(ids);
  }

  /** Throws `STORE_UNAVAILABLE`. */
  async count(filter: EntryFilter): Promise<number> {
    let count = 0;
    for await (const ids of this.#store.find(filter)) count += ids.length;
    return count;
  }

  /**
   * Makes the entry servable at once, and says whether the store took it. An entry that an invalidation since
   * the ticket would have deleted is dropped, since it was made from what that invalidation declared out of date.
   */
  async add(entry: Entry, { epoch }: WriteTicket): Promise<boolean> {
    if (!this.available || !this.#store.writable || this.#invalidations.wouldHaveDeleted(entry, epoch)) return false;
    this.#catalog.add(entry);
    return this.#writer.write(entry);
  }

  /** Puts a changed copy in the entry's place. It has a new id, which is how other processes learn of the change. */
  async replace(entry: Entry, changes: Partial<Entry>): Promise<Entry> {
    const changed = { ...entry, ...changes, id: randomUUID() };
    const ticket = this.beginWriteAtOnce();
    if (await this.#catalog.has(entry.id)) void this.add(changed, ticket);
    return changed;
  }

  remove(id: string): void {
    this.#writer.delete(id);
  }

  setRequestKind(entry: Entry, requestKind: RequestKind): Entry {
    // If the store misses it, the entry is only judged once more.
    this.#store.write((store) => store.setRequestKind(entry.id, requestKind)).catch(ignore);
    const classified = { ...entry, requestKind };
    this.#catalog.amend(classified);
    return classified;
  }

  /** Lets the entry live no longer than `ttl` seconds, and returns its id after that. */
  async shorten({ id, createdAt, expiresAt: planned }: Entry, ttl: number): Promise<string> {
    const expiresAt = createdAt + Math.ceil(ttl * 1000);
    // The copy in memory lacks its vector.
    const [stored] = expiresAt < planned ? await this.read([id]).catch(() => []) : [];
    const shortened = stored && (await this.replace(stored, { expiresAt }).catch(ignore));
    return shortened ? shortened.id : id;
  }

  /** Catches up first, or another process's latest invalidation would count as having come after the write began. */
  async beginWrite(): Promise<WriteTicket> {
    await this.#follower.catchUp();
    return this.beginWriteAtOnce();
  }

  /** For a request that must not wait. An invalidation just before it may cost its entry, but never spares one. */
  beginWriteAtOnce(): WriteTicket {
    return { epoch: this.#invalidations.epoch };
  }

  /**
   * Returns how many entries it deleted. If the store fails it throws `STORE_UNAVAILABLE`, and this process serves
   * nothing until it has carried the invalidation out after all.
   */
  async invalidate(filter: EntryFilter): Promise<number> {
    this.#invalidations.note(filter);
    for (const listener of this.#invalidationListeners) listener(filter);
    return this.#deleter.invalidate(this.#invalidations.toNotice(filter), filter);
  }

  async close(): Promise<void> {
    this.#backfill?.stop();
    await this.#deleter.stop();
    await this.#writer.finish();
    await Promise.all([this.#follower.stop(), this.#store.close()]);
    await this.#catalog.close();
  }

  async *#recordValues(): AsyncIterable<unknown> {
    for await (const page of this.find({ kind: 'feedback' })) for (const { payload } of page) yield JSON.parse(payload);
  }

  async #refresh(): Promise<void> {
    await this.#follower.catchUp();
    if (!this.available) throw new VetocacheError('STORE_UNAVAILABLE', 'the store is failing');
  }

  #hear(text: string): void {
    for (const listener of this.#noticeListeners) listener(text);
    const notice = parseJsonOrUndefined(text);
    if (!isObject(notice)) return;
    if (Array.isArray(notice.used)) this.#catalog.heardOfUses(notice.used, notice.recorded === true);
    const filter = this.#invalidations.fromNotice(notice);
    if (filter) this.#heardOf(filter);
  }

  #heardOf(filter: EntryFilter): void {
    this.#invalidations.note(filter);
    this.#writer.retract(filter);
    for (const listener of this.#invalidationListeners) listener(filter);
  }
}
