import { clock } from '../core/clock.js';
import type { Entry, EntryHead } from '../core/entry.js';
import { FairLru, type Place } from '../core/fair-lru.js';
import { VectorIndex } from '../search/index.js';
import type { CatalogSettings } from './catalog.js';

/** A use is news to other processes once this share of the cache has turned over since they last heard of the entry. */
const NEWSWORTHY_TURNOVER = 0.1;

interface Listing extends Pick<EntryHead, 'id' | 'exactKey' | 'expiresAt'> {
  /** The count of additions when every process last knew this entry to be recent. */
  knownRecentAt: number;
  /** Missing for what is never evicted. */
  recency?: Place<string>;
  bytes: number;
  placed?: { index: VectorIndex; row: number; scope: string };
  /** The scope of an answer that no search finds. */
  unsearched?: string;
}

export interface Neighbour {
  id: string;
  similarity: number;
}

/** A principal's embeddings are evicted apart, so that an indexing job does not push out its answers. */
const shareOf = ({ kind, principal }: EntryHead): string =>
  kind === 'embedding' ? `${principal}\0embeddings` : principal;

/** Finds entries by exact key, by vector and by age. It is derived from the store, and holds no text. */
export class Listings {
  /** Entries that the semantic layer could serve, but that have no vector from the present embedder. */
  readonly unembedded = new Set<string>();
  /** Entries used here that another process, which has not seen them used, might soon evict. */
  readonly unreportedUses = new Set<string>();
  recordChanges = 0;
  readonly #settings: CatalogSettings;
  readonly #onRemove: (id: string) => void;
  readonly #byId = new Map<string, Listing>();
  readonly #byExactKey = new Map<string, Listing>();
  readonly #latestUnsearched = new Map<string, Listing>();
  readonly #byRow = new Map<number, Listing>();
  readonly #rowsByScope = new Map<string, number>();
  readonly #recency = new FairLru<string>();
  /** By width, in case a model changes behind its id. */
  readonly #indexes = new Map<number, VectorIndex>();
  // Rows are never reused, so the result of a search under way cannot name another entry.
  #nextRow = 0;
  #additions = 0;
  readonly #bytesByShare = new Map<string, number>();
  #bytes = 0;

  constructor(settings: CatalogSettings, onRemove: (id: string) => void) {
    this.#settings = settings;
    this.#onRemove = onRemove;
  }

  /** How many entries count toward the size cap. */
  get size(): number {
    return this.#recency.size;
  }

  ids(): string[] {
    return [...this.#byId.keys()];
  }

  isSearchable(scope: string): boolean {
    return this.#rowsByScope.has(scope);
  }

  /** Oldest first. It reads every listing. */
  searchableIn(scope: string): string[] {
    return [...this.#byRow.values()].filter(({ placed }) => placed?.scope === scope).map(({ id }) => id);
  }

  has(id: string): boolean {
    return this.#byId.has(id);
  }

  idOf(exactKey: string): string | undefined {
    return this.#byExactKey.get(exactKey)?.id;
  }

  /** The exact key of the latest answer in `scope` that no search finds. */
  exactKeyIn(scope: string): string | undefined {
    return this.#latestUnsearched.get(scope)?.exactKey;
  }

  add(head: EntryHead | Entry): void {
    let listing = this.#byId.get(head.id);
    if (!listing) {
      const replaced = this.idOf(head.exactKey);
      if (replaced) this.remove(replaced);
      const bytes = this.#settings.maxBytes && 'payload' in head ? 2 * (head.payload.length + head.text.length) : 0;
      const { id, exactKey, expiresAt } = head;
      listing = { id, exactKey, expiresAt, bytes, knownRecentAt: ++this.#additions };
      this.#byId.set(head.id, listing);
      this.#byExactKey.set(head.exactKey, listing);
      // Feedback is a promise to the user, so it is never evicted.
      if (head.kind !== 'feedback') listing.recency = this.#recency.add(shareOf(head), head.id);
      else this.recordChanges++;
      this.#weigh(listing, 1);
      if (head.exactOnly && (head.kind === 'answer' || head.kind === 'decision')) {
        listing.unsearched = head.scope;
        this.#latestUnsearched.set(head.scope, listing);
      }
    }
    if (!head.exactOnly && !listing.placed) this.#place(listing, head);
  }

  remove(id: string): void {
    const listing = this.#byId.get(id);
    if (!listing) return;
    this.#byId.delete(id);
    this.#byExactKey.delete(listing.exactKey);
    if (listing.unsearched && this.#latestUnsearched.get(listing.unsearched) === listing)
      this.#latestUnsearched.delete(listing.unsearched);
    if (listing.recency) this.#recency.remove(listing.recency);
    else this.recordChanges++;
    this.#weigh(listing, -1);
    this.unembedded.delete(id);
    this.unreportedUses.delete(id);
    if (listing.placed) {
      listing.placed.index.remove(listing.placed.row);
      this.#byRow.delete(listing.placed.row);
      this.#countRows(listing.placed.scope, -1);
    }
    this.#onRemove(id);
  }

  /** Notes a use by this process. */
  touch(id: string): void {
    const listing = this.#refresh(id);
    if (listing && this.#additions - listing.knownRecentAt > NEWSWORTHY_TURNOVER * this.#settings.maxEntries) {
      this.unreportedUses.add(id);
    }
  }

  /** Notes that every process takes the entry for the most recent. */
  promote(id: string): void {
    const listing = this.#refresh(id);
    if (listing) listing.knownRecentAt = this.#additions;
    this.unreportedUses.delete(id);
  }

  /** While there are too many entries, or too many bytes: the least recently used of the principal that has the most. */
  surplus(): string | undefined {
    const { maxEntries, maxBytes = Number.POSITIVE_INFINITY } = this.#settings;
    if (this.size > maxEntries) return this.#recency.next()?.item;
    if (this.#bytes <= maxBytes) return undefined;
    const [heaviest] = [...this.#bytesByShare].reduce((most, share) => (share[1] > most[1] ? share : most));
    return this.#recency.oldestOf(heaviest)?.item;
  }

  /** The nearest entries in `scope` that have not expired, best first. */
  async nearest(scope: string, vector: Float32Array, k: number, minScore: number): Promise<Neighbour[]> {
    for (;;) {
      const matches = (await this.#indexes.get(vector.length)?.search(vector, { k, minScore, partition: scope })) ?? [];
      const now = clock.now();
      const live: Neighbour[] = [];
      for (const { id: row, score } of matches) {
        const listing = this.#byRow.get(row);
        if (listing && listing.expiresAt > now) live.push({ id: listing.id, similarity: Math.min(score, 1) });
        else if (listing) this.remove(listing.id);
      }
      // Expired entries that await the purge must not crowd live ones out of the top k.
      if (matches.length < k || live.length === k) return live;
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#indexes.values()].map((index) => index.close()));
  }

  #countRows(scope: string, change: 1 | -1): void {
    const rows = (this.#rowsByScope.get(scope) ?? 0) + change;
    if (rows > 0) this.#rowsByScope.set(scope, rows);
    else this.#rowsByScope.delete(scope);
  }

  #weigh({ recency, bytes }: Listing, sign: 1 | -1): void {
    if (!recency || bytes === 0) return;
    const { name } = recency.tenant;
    const held = (this.#bytesByShare.get(name) ?? 0) + sign * bytes;
    if (held > 0) this.#bytesByShare.set(name, held);
    else this.#bytesByShare.delete(name);
    this.#bytes += sign * bytes;
  }

  #refresh(id: string): Listing | undefined {
    const listing = this.#byId.get(id);
    if (listing?.recency) this.#recency.touch(listing.recency);
    return listing;
  }

  #place(listing: Listing, { vector, embedderId, scope }: EntryHead): void {
    this.unembedded.add(listing.id);
    if (!vector || embedderId !== this.#settings.embedderId) return;
    const row = this.#nextRow++;
    try {
      const dimensions = vector.length;
      const index =
        this.#indexes.get(dimensions) ??
        new VectorIndex({ dimensions, threads: this.#settings.threads }, this.#settings.budget);
      this.#indexes.set(dimensions, index);
      index.add(row, vector, { partition: scope });
      listing.placed = { index, row, scope };
    } catch {
      // A damaged vector costs one embedding, not the whole store.
      return;
    }
    this.#byRow.set(row, listing);
    this.#countRows(scope, 1);
    this.unembedded.delete(listing.id);
  }
}
