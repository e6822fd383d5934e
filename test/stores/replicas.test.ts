import { expect, it, onTestFinished, vi } from 'vitest';
import { CHANGE_LOG_LENGTH, inPages } from '../../src/stores/store.js';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { cacheAt, collect, countingEmbedder, entry, question, range, reworded, storeAt } from './support/entries.js';
import { eventually } from './support/programs.js';
import { type Backend, onEach, pgBouncer, pgvector, postgres, redis, sqlite } from './support/servers.js';

const TAGGED = { ...question(1), tags: ['prices'] };
const FILTER = { principal: 'acme', tag: 'prices' };

/** Caches opened after this call follow the store only when they have to. */
function withoutPolling() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
}

onEach<Backend>([sqlite, redis, postgres, pgvector, pgBouncer], (backend) => {
  async function replicas(count: number, options = {}) {
    const location = await backend().fresh();
    return { location, caches: await Promise.all(range(count).map(() => cacheAt(location, options))) };
  }

  it("serves another replica's answers, by its own index, and drops those that are replaced or invalidated", async () => {
    const { embedder, texts } = countingEmbedder();
    const [a, b] = (await replicas(2, { embedder })).caches;
    await a.set(TAGGED, 'first');
    await eventually(() => expect(b.stats().entries).toBe(1));
    expect(await b.lookup(reworded(1))).toMatchObject({ reason: 'semantic', value: 'first' });
    expect(texts).toEqual([TAGGED.prompt, reworded(1).prompt]);

    await a.set(TAGGED, 'second');
    await eventually(async () => expect((await b.lookup(reworded(1))).value).toBe('second'));
    expect(await a.invalidate(FILTER)).toBe(1);
    await eventually(async () => expect((await b.lookup(question(1))).status).toBe('MISS'));
  });

  it('makes one call for a question that every replica gets at once, and one for each tenant', async () => {
    const { caches } = await replicas(4);
    const produce = vi.fn(async (principal: string) => {
      await new Promise(setImmediate);
      return principal;
    });
    const tenants = range(24).map((n) => (n < 12 ? 'acme' : 'globex'));
    const results = await Promise.all(
      tenants.map((name, n) => caches[n % 4].wrap(question(1, name), () => produce(name))),
    );
    expect(results.map(({ value }) => value)).toEqual(tenants);
    expect(produce).toHaveBeenCalledTimes(2);
  });

  it('reaches 95% of the hit rate of one replica with four', async () => {
    const hitsOf = async (count: number) => {
      const { caches } = await replicas(count);
      let hits = 0;
      for (const at of range(120)) {
        const n = (at * at) % 37;
        const { status, value } = await caches[at % count].wrap((at % 3 ? question : reworded)(n), () => n);
        expect(value).toBe(n);
        if (status === 'HIT') hits++;
      }
      return hits;
    };
    const alone = await hitsOf(1);
    expect(alone).toBeGreaterThan(90);
    expect(await hitsOf(4)).toBeGreaterThanOrEqual(0.95 * alone);
  });

  it('serves a rewording of what another replica has just stored, without waiting for a poll', async () => {
    withoutPolling();
    const [a, b] = (await replicas(2)).caches;
    await a.set(question(1), 1);
    vi.setSystemTime(Date.now() + 10);
    expect(await b.lookup(reworded(1))).toMatchObject({ reason: 'semantic', value: 1 });
  });

  it('does not evict what only another replica has been serving', async () => {
    const [writer, reader] = (await replicas(2, { maxEntries: 10 })).caches;
    for (const n of range(10)) await writer.set(question(n), n);
    await eventually(() => expect(reader.stats().entries).toBe(10));
    expect((await reader.lookup(question(0))).status).toBe('HIT');
    await reader.close();
    for (const n of [10, 11]) await writer.wrap(question(n), () => n);
    const results = await Promise.all(range(4).map((n) => writer.lookup(question(n))));
    expect(results.map(({ value }) => value)).toEqual([0, undefined, undefined, 3]);
  });

  it('serves nothing invalidated over a second ago, even if it has been suspended', async () => {
    withoutPolling();
    const [a, b] = (await replicas(2)).caches;
    await b.set(TAGGED, 1);
    await b.set(question(2), 2);
    await a.invalidate(FILTER);
    vi.setSystemTime(Date.now() + 1001);
    expect((await b.lookup(question(1))).status).toBe('MISS');
    expect((await b.lookup(question(2))).status).toBe('HIT');
  });

  it.each([
    ['has heard of it', () => vi.advanceTimersByTimeAsync(200)],
    ['has not yet heard of it', () => {}],
  ])("keeps no answer that was being made during another replica's invalidation, if it %s", async (_, meanwhile) => {
    withoutPolling();
    const {
      location,
      caches: [a, b],
    } = await replicas(2);
    const [started, release] = [[latch(), latch()], latch()];
    const calls = [TAGGED, question(2)].map((request, n) =>
      b.wrap(request, () => {
        started[n].open();
        return release.promise.then(() => 'made before');
      }),
    );
    await Promise.all(started.map(({ promise }) => promise));
    await a.invalidate(FILTER);
    await meanwhile();
    release.open();
    await Promise.all(calls);
    await b.close();
    const later = await cacheAt(location);
    expect((await later.lookup(question(1))).status).toBe('MISS');
    expect((await later.lookup(question(2))).status).toBe('HIT');
  });

  it('tells every replica of an invalidation, once', async () => {
    const store = await backend().fresh();
    const all = (await Promise.all(range(2).map(() => testProxy({ store })))).map(
      ({ context }) => context.service.entries,
    );
    const heard = all.map((entries) => {
      const listener = vi.fn();
      entries.onInvalidation(listener);
      return listener;
    });
    await all[0].invalidate(FILTER);
    await all[1].beginWrite();
    expect(heard.map(({ mock }) => mock.calls)).toEqual([[[FILTER]], [[FILTER]]]);
  });

  it('catches up after missing more changes than the log holds', async () => {
    withoutPolling();
    const {
      location,
      caches: [away],
    } = await replicas(1);
    for (const n of [1, 2]) await away.set(n === 1 ? TAGGED : question(n), n);
    const writer = await cacheAt(location);
    await writer.invalidate(FILTER);
    await writer.set(question(3), 3);
    const store = await storeAt(location);
    for (const page of inPages(range(CHANGE_LOG_LENGTH / 2 + 500))) {
      await store.put(page.map(() => entry({ vector: null })));
      await store.delete(await collect(store.find({ principal: 'acme', model: 'small' })));
    }
    vi.setSystemTime(Date.now() + 1001);
    const results = await Promise.all([1, 2, 3].map((n) => away.lookup(reworded(n))));
    expect(results.map(({ value }) => value)).toEqual([undefined, 2, 3]);
  });
});

async function expectToFollowWiping(location: string, wipe: () => Promise<unknown>) {
  const [a, b] = [await cacheAt(location), await cacheAt(location)];
  await a.set(question(1), 1);
  await eventually(async () => expect((await b.lookup(question(1))).value).toBe(1));
  await wipe();
  await eventually(() =>
    expect([a, b].map((cache) => cache.stats())).toMatchObject(
      range(2).map(() => ({ entries: 0, health: { status: 'ok' } })),
    ),
  );
  await eventually(async () => expect(await a.set(question(2), 2)).toBe(true));
  await eventually(async () => expect((await b.lookup(question(2))).value).toBe(2));
  expect((await b.lookup(question(1))).status).toBe('MISS');
}

onEach([redis], (server) => {
  it('follows FLUSHALL', async () => expectToFollowWiping(await server().fresh(), () => server().command('FLUSHALL')));

  it('starts afresh when the server has evicted an index', async () => {
    const location = await server().fresh();
    await expectToFollowWiping(location, () => server().command('DEL', `{${location.split('=')[1]}}:owners`));
  });
});

onEach([postgres, pgvector], (server) => {
  it.each([
    'DELETE FROM vetocache_entries',
    'TRUNCATE vetocache_entries',
    'DROP TABLE vetocache_entries, vetocache_changes, vetocache_leases, vetocache_format',
  ])('follows %s', async (sql) => {
    const location = await server().fresh();
    await expectToFollowWiping(location, () => server().query(sql, location));
  });
});
