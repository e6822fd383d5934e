import { afterEach, expect, it, vi } from 'vitest';
import { CHANGE_LOG_LENGTH } from '../../src/stores/store.js';
import { cacheAt, collect, countingEmbedder, question, range, reworded, storeAt } from './support/entries.js';
import { eventually } from './support/programs.js';
import { type Backend, onEach, pgvector, postgres, redis, sqlite } from './support/servers.js';

afterEach(() => vi.useRealTimers());

const storedIds = async (location: string) => collect((await storeAt(location)).find({ kind: 'answer' }));

async function fill(cache: Awaited<ReturnType<typeof cacheAt>>, count: number) {
  for (const n of range(count)) expect(await cache.set(question(n), n)).toBe(true);
}

onEach<Backend>([sqlite, redis, postgres, pgvector], (backend) => {
  it('serves both layers after a restart, and embeds only the new question', async () => {
    const location = await backend().fresh();
    const before = await cacheAt(location, { embedder: countingEmbedder().embedder });
    await fill(before, 20);
    await before.close();

    const { embedder, texts } = countingEmbedder();
    const after = await cacheAt(location, { embedder });
    expect(await after.lookup(question(3))).toMatchObject({ reason: 'exact', value: 3 });
    const { reason, value, similarity } = await after.lookup(reworded(4));
    expect([reason, value]).toEqual(['semantic', 4]);
    expect(similarity).toBeCloseTo(1, 5);
    expect((await after.lookup(reworded(4, 'globex'))).status).toBe('MISS');
    expect(texts).toEqual([reworded(4).prompt, reworded(4).prompt]);
    expect(after.notices).toEqual([]);
  });

  it('evicts the least recently used entry, from the store too, and the oldest after a restart', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const location = await backend().fresh();
    const cache = await cacheAt(location, { maxEntries: 5 });
    const held = async (from: typeof cache) => {
      const results = [];
      for (const n of range(8)) results.push(await from.lookup(question(n)));
      return results.flatMap(({ value }) => value ?? []);
    };
    for (const n of range(6)) {
      await cache.lookup(question(0));
      await cache.set(question(n), n);
      vi.advanceTimersByTime(10);
    }
    expect(await held(cache)).toEqual([0, 2, 3, 4, 5]);
    expect(await storedIds(location)).toHaveLength(5);
    await cache.close();

    const restarted = await cacheAt(location, { maxEntries: 5 });
    for (const n of [6, 7]) await restarted.set(question(n), n);
    expect(await held(restarted)).toEqual([3, 4, 5, 6, 7]);
  });

  it('stays within its size under eviction churn from two replicas', async () => {
    const location = await backend().fresh();
    const caches = await Promise.all(range(2).map(() => cacheAt(location, { maxEntries: 50 })));
    const client = async (first: number) => {
      for (let n = first; n < 400; n += 8) {
        await caches[first % 2].set(question(n), n);
        expect([undefined, n]).toContain((await caches[n % 3 ? 0 : 1].lookup(reworded(n))).value);
      }
    };
    await Promise.all(range(8).map(client));
    const store = await storeAt(location);
    let next = 400;
    await eventually(async () => {
      await caches[0].set(question(next), next++);
      expect(await collect(store.find({ kind: 'answer' }))).toHaveLength(50);
      expect(caches.map((cache) => cache.stats().entries)).toEqual([50, 50]);
    });
  });

  it('misses at the TTL however often it was asked, and purges what has expired', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const location = await backend().fresh();
    const cache = await cacheAt(location);
    await cache.set({ ...question(1), ttl: 60 }, 1);
    await cache.set(question(2), 2);
    const statuses = [];
    for (const _ of range(3)) {
      vi.advanceTimersByTime(20_000);
      statuses.push((await cache.lookup(question(1))).status, (await cache.lookup(reworded(1))).status);
    }
    expect(statuses).toEqual(['HIT', 'HIT', 'HIT', 'HIT', 'MISS', 'MISS']);
    await cache.close();
    await cacheAt(location);
    const store = await storeAt(location);
    await eventually(async () => expect(await collect(store.find({ kind: 'answer' }))).toHaveLength(1));
  });

  it.each([
    ['the same width', (vector: Float32Array) => vector],
    ['another width', (vector: Float32Array) => Float32Array.of(...vector, 0, 0, 0)],
  ])('serves exact repeats under a new embedder of %s, until one replica has re-embedded them', async (_, shape) => {
    const location = await backend().fresh();
    const before = await cacheAt(location, { embedder: countingEmbedder('old').embedder });
    await fill(before, 30);
    await before.close();

    // With nothing to embed with, the old vectors are all there is, and they must not be compared with the new.
    const { embedder, texts } = countingEmbedder('new', shape);
    const stuck = await cacheAt(location, { embedder: { id: 'new', dimensions: embedder.dimensions } });
    const similar = { ...reworded(7), vector: countingEmbedder('new', shape).embedder.embed([reworded(7).prompt])[0] };
    expect(await stuck.lookup(question(7))).toMatchObject({ reason: 'exact', value: 7 });
    expect((await stuck.lookup(similar)).status).toBe('MISS');
    expect(stuck.notices).toEqual([expect.stringMatching(/30 stored entries have no vector from the embedder new/)]);

    await Promise.all(range(3).map(() => cacheAt(location, { embedder })));
    await eventually(() => expect(new Set(texts).size).toBe(30));
    await eventually(async () => expect(await stuck.lookup(similar)).toMatchObject({ reason: 'semantic', value: 7 }));
    expect(texts.length).toBeLessThan(60);
  });
});

it('keeps all of a bulk load that is longer than the change log', async () => {
  const cache = await cacheAt('memory', { profile: 'exact' });
  const count = CHANGE_LOG_LENGTH + 2000;
  const stored = await Promise.all(range(count).map((n) => cache.set(question(n), n)));
  expect(stored.filter(Boolean)).toHaveLength(count);
  expect(cache.stats().entries).toBe(count);
  expect(await cache.invalidate({ principal: 'acme' })).toBe(count);
  expect(cache.stats()).toMatchObject({ entries: 0, health: { status: 'ok' } });
});
