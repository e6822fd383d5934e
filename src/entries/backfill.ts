import { randomUUID } from 'node:crypto';
import type { Entry } from '../core/entry.js';
import { digest } from '../core/keys.js';
import type { Embeddings } from '../models/embeddings.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import type { Catalog } from './catalog.js';
import { LEASE_MS } from './lease.js';

const CHECK_EVERY_MS = 500;
const BATCH_LENGTH = 8;
const MOST_ATTEMPTS = 3;

interface Source {
  catalog: Catalog;
  store: GuardedStore;
}

/**
 * Embeds, in the embedder's spare time, the entries that were stored while it was down or under another embedder.
 * Until then they serve exact repeats.
 */
export class Backfill {
  readonly #entries: Source;
  readonly #embeddings: Embeddings;
  readonly #failures = new Map<string, number>();
  readonly #self = randomUUID();
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(entries: Source, embeddings: Embeddings) {
    this.#entries = entries;
    this.#embeddings = embeddings;
    if (embeddings.model.embed) this.#schedule(0);
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  // One batch for each tick of an unreferenced timer, so that a long backlog keeps no process alive.
  #schedule(delayMs: number): void {
    if (this.#stopped) return;
    this.#timer = setTimeout(async () => {
      const progressed = await this.#step().catch(() => false);
      this.#schedule(progressed ? 0 : CHECK_EVERY_MS);
    }, delayMs).unref();
  }

  async #step(): Promise<boolean> {
    const { catalog, store } = this.#entries;
    if (this.#embeddings.degraded || !this.#embeddings.idle || !store.writable) return false;
    const unembedded = await catalog.unembedded();
    const ids = this.#nextBatch(unembedded);
    return ids.length > 0 && (await this.#hasTurn()) && this.#embed(ids, unembedded);
  }

  /** One process does the work for all that share the store, since embedding may cost money. */
  async #hasTurn(): Promise<boolean> {
    const key = `backfill:${digest(this.#embeddings.model.id)}`;
    const holder = await this.#entries.store.write((store) => store.lease(key, this.#self, LEASE_MS)).catch(() => {});
    return holder === this.#self;
  }

  #nextBatch(unembedded: Set<string>): string[] {
    const ids: string[] = [];
    for (const id of unembedded) {
      // What has failed goes alone, so that one text the embedder rejects does not sink its neighbours.
      if (this.#failures.has(id)) return ids.length > 0 ? ids : [id];
      if (ids.push(id) === BATCH_LENGTH) break;
    }
    return ids;
  }

  async #embed(ids: string[], unembedded: Set<string>): Promise<boolean> {
    const { catalog } = this.#entries;
    try {
      const batch = [...(await catalog.load(ids)).values()];
      const vectors = batch.length > 0 ? await this.#embeddings.embedBatch(batch.map(({ text }) => text)) : [];
      for (const [position, entry] of batch.entries()) await this.#attach(entry, vectors[position]);
    } catch {
      // An outage of the store or of the embedder says nothing about these texts.
      if (this.#entries.store.writable && (await this.#embeddings.works()))
        for (const id of ids) this.#noteFailure(id, unembedded);
      return false;
    }
    for (const id of ids) {
      unembedded.delete(id);
      this.#failures.delete(id);
    }
    return true;
  }

  async #attach(entry: Entry, vector: Float32Array | undefined): Promise<void> {
    if (!vector || this.#stopped) return;
    const { catalog, store } = this.#entries;
    const embedderId = this.#embeddings.model.id;
    if (store.shared) await store.write((target) => target.setVector(entry.id, embedderId, vector));
    catalog.embedded({ ...entry, embedderId, vector });
  }

  #noteFailure(id: string, unembedded: Set<string>): void {
    const failures = (this.#failures.get(id) ?? 0) + 1;
    this.#failures.delete(id);
    // Deleting and adding sends it to the back of the line.
    if (unembedded.delete(id) && failures < MOST_ATTEMPTS) {
      unembedded.add(id);
      this.#failures.set(id, failures);
    }
  }
}
