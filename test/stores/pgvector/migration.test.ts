import { expect, it, onTestFinished } from 'vitest';
import { createCache } from '../../../src/index.js';
import { DeletedResponses } from '../../../src/proxy/deleted-responses.js';
import { openStore } from '../../../src/stores/open-store.js';
import { chat, responses } from '../../support/apis.js';
import { testProxy } from '../../support/proxy.js';
import { cacheAt, collect, entry, question, range, reworded, storeAt } from '../support/entries.js';
import { openAsFirstRelease } from '../support/first-release.js';
import { eventually } from '../support/programs.js';
import { onEach, pgvector, postgres } from '../support/servers.js';
import { WAITING } from './support.js';

const IN_MEMORY = { index: 'memory' } as const;

it.each(['memory', 'cache.db', 'redis://127.0.0.1:1'])(
  'says that the store %s cannot hold the index',
  async (store) => {
    await expect(createCache({ store, index: 'store', embedder: 'hashed' })).rejects.toMatchObject({
      code: 'INVALID_OPTIONS',
      message: expect.stringContaining('set the store to postgres://'),
    });
  },
);

onEach([postgres], (server) => {
  it('says what to do without pgvector', async () => {
    const location = await server().fresh();
    // Where the extension is installed, an account that may not create it stands in.
    await server().query("CREATE ROLE plain LOGIN PASSWORD 'plain'; GRANT ALL ON SCHEMA public TO plain", location);
    await expect(openStore(location.replace(/\/\/.*@/, '//plain:plain@'), 'store')).rejects.toMatchObject({
      code: 'INVALID_OPTIONS',
      message: expect.stringMatching(/needs pgvector 0\.8 or later; (install it on|have an administrator)/),
    });
  });
});

onEach([pgvector], (server) => {
  async function answersTo(count: number) {
    const location = await server().fresh();
    const cache = await cacheAt(location, IN_MEMORY);
    for (const n of range(count)) await cache.set(question(n), n);
    const store = await storeAt(location);
    return store.get(await collect(store.find({ kind: 'answer' })));
  }

  it('says who can create the extension', async () => {
    const location = await server().fresh();
    await server().query("CREATE ROLE plain LOGIN PASSWORD 'plain'; GRANT ALL ON SCHEMA public TO plain", location);
    const plain = location.replace(/\/\/.*@/, '//plain:plain@');
    await expect(openStore(plain, 'store')).rejects.toThrow('have an administrator run CREATE EXTENSION vector');
    await server().query('CREATE EXTENSION vector', location);
    expect(await (await cacheAt(plain)).set(question(1), 1)).toBe(true);
  });

  it('serves a store of release 0.1.0 while it is brought over, and while that release writes', async () => {
    const [[late, ...answers], location] = [await answersTo(5), await server().fresh()];
    const old = await openAsFirstRelease(location);
    onTestFinished(() => old.close());
    await old.put([...answers, ...range(1200).map(() => entry({ embedderId: 'hashed', exactOnly: true }))]);

    // A process that ends after the first page leaves the rest to the next.
    const first = await openStore(location, 'store');
    expect(await first.index.maintain()).toBe(true);
    const search = { scope: late.scope, embedderId: late.embedderId, vector: late.vector, k: 5, minSimilarity: 0 };
    expect(await first.index.search({ ...search, now: 0, exhaustive: true })).toMatchObject({ complete: false });
    expect(await first.index.surplus(1)).toEqual({ ids: [], size: 1000 });
    expect(await first.index.withExactKey(answers[0].exactKey)).toMatchObject({ id: answers[0].id });
    await first.close();

    const cache = await cacheAt(location);
    expect((await cache.lookup({ principal: 'acme', prompt: answers[0].text })).reason).toBe('exact');
    await old.put([late]);
    await eventually(async () => {
      const results = await Promise.all(range(5).map((n) => cache.lookup(reworded(n))));
      expect(results.map(({ value }) => value)).toEqual(range(5));
      expect(cache.stats().entries).toBe(1205);
    });
    expect(cache.notices).toEqual([]);
  });

  it('shares a store with a replica that has its index in memory, and can be undone', async () => {
    const location = await server().fresh();
    const caches = [await cacheAt(location, IN_MEMORY), await cacheAt(location)];
    for (const [n, writer] of caches.entries()) {
      const reader = caches[1 - n];
      await writer.set({ ...question(n), user: 'ann' }, n);
      await eventually(async () => expect((await reader.lookup({ ...reworded(n), user: 'ann' })).value).toBe(n));
      await writer.feedback((await writer.lookup({ ...reworded(n), user: 'ann' })).id, 'wrong');
      await eventually(async () =>
        expect((await reader.lookup({ ...reworded(n), user: 'ann' })).reason).toBe('reported_wrong'),
      );
    }
    await eventually(async () => expect(await server().query(WAITING, location)).toEqual([]));
    await caches[0].invalidate({ user: 'ann' });
    expect((await caches[1].lookup({ ...question(1), user: 'ann' })).status).toBe('MISS');
    expect(await server().query('SELECT FROM vetocache_vectors', location)).toEqual([]);

    await caches[1].set(question(2), 2);
    await caches[1].close();
    await server().query(
      `DROP FUNCTION vetocache_list, vetocache_count CASCADE;
      DROP TABLE vetocache_vectors, vetocache_listings, vetocache_shares, vetocache_index`,
      location,
    );
    expect(await caches[0].set(question(3), 3)).toBe(true);
    expect((await caches[0].lookup(reworded(2))).value).toBe(2);
  });

  it('lets a replica go on writing and deleting under an account that has no rights on the index', async () => {
    const location = await server().fresh();
    await cacheAt(location, IN_MEMORY);
    await server().query(
      "CREATE ROLE writer LOGIN PASSWORD 'writer'; GRANT ALL ON ALL TABLES IN SCHEMA public TO writer",
      location,
    );
    const writer = await cacheAt(location.replace(/\/\/.*@/, '//writer:writer@'), IN_MEMORY);
    const cache = await cacheAt(location);
    expect(await writer.set(question(1), 1)).toBe(true);
    expect((await cache.lookup(reworded(1))).value).toBe(1);
    await writer.invalidate({ principal: 'acme' });
    expect((await cache.lookup(reworded(1))).status).toBe('MISS');
  });

  it('leaves alone the index of a store further along the search path', async () => {
    const location = await server().fresh();
    const first = await cacheAt(location);
    await first.set(question(1), 1);
    await server().query('CREATE SCHEMA other', location);
    const second = await cacheAt(`${location}?options=${encodeURIComponent('-c search_path=other,public')}`);
    expect((await second.lookup(reworded(1))).status).toBe('MISS');
    expect(await server().query('SELECT FROM vetocache_listings', location)).toHaveLength(1);
  });

  it('evicts from the tenants that have the most', async () => {
    const location = await server().fresh();
    const store = await openStore(location, 'store');
    onTestFinished(() => store.close());
    const held = Object.entries({ a: 9, b: 7, c: 2 }).flatMap(([principal, count]) =>
      range(count).map((n) => entry({ principal, id: principal + n, createdAt: n })),
    );
    await store.put([...held, entry({ kind: 'feedback', principal: 'a' })]);
    await store.index.touch(['a0']);
    const { ids, size } = await store.index.surplus(12);
    expect([ids.sort(), size]).toEqual([['a1', 'a2', 'a3', 'a4', 'b0', 'b1'], 12]);
  });

  it('forgets a Response that is deleted at the provider, and no other', async () => {
    const proxy = await testProxy({ store: await server().fresh(), storeTimeoutMs: 20_000 });
    const { id } = await (await proxy.post(responses, 'What is the capital of Peru?')).json();
    await proxy.ask(chat, 'What is the capital of Chile?');
    const { entries } = proxy.context.service;
    expect(await entries.idsThatMayHold(id)).toHaveLength(1);
    await new DeletedResponses(entries).remove(id);
    expect((await proxy.ask(responses, 'What is the capital of Peru?')).outcome).toMatch(/^MISS/);
    expect((await proxy.ask(chat, 'What is the capital of Chile?')).outcome).toBe('HIT exact');
  });
});
