import { onTestFinished } from 'vitest';
import { StoreCatalog } from '../../../src/entries/store-catalog.js';
import { Random } from '../../../src/evaluate/random.js';
import { GuardedStore } from '../../../src/stores/guarded-store.js';
import { openStore } from '../../../src/stores/open-store.js';

export const GRAPHS = "SELECT FROM pg_index WHERE indisvalid AND indexrelid::regclass::text LIKE 'vetocache_hnsw_%'";
export const WAITING = 'SELECT FROM vetocache_listings WHERE waiting';

export function randomVectors(dimensions: number) {
  const random = new Random(dimensions);
  return () => Float32Array.from({ length: dimensions }, () => random.normal());
}

/** It keeps the index up to date until the test ends. */
export async function catalogAt(location: string) {
  const store = new GuardedStore(await openStore(location, 'store'), 60_000, () => {});
  const settings = { embedderId: 'test', threads: 1, budget: undefined, maxEntries: 1e6, maxBytes: undefined };
  const catalog = new StoreCatalog(store, store.index, settings, () => {});
  onTestFinished(async () => {
    await catalog.close();
    await store.close();
  });
  return catalog;
}
