import { expect, it, onTestFinished } from 'vitest';
import { cacheAt, question } from '../stores/support/entries.js';
import { eventually, freePort } from '../stores/support/programs.js';
import {
  onEach,
  PASSWORD,
  pgvector,
  postgres,
  redis,
  redisCluster,
  type Server,
  startRedis,
} from '../stores/support/servers.js';
import { chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { promptFor, startLoad, tellingUpstream } from './load.js';

const BYPASS = 'BYPASS store_unavailable';

async function loadedProxy(store: string) {
  const proxy = await testProxy({ store, threads: 1 }, await tellingUpstream());
  return { proxy, load: startLoad(() => [proxy.url]) };
}

async function rideOut(store: string, fail: () => Promise<() => unknown>) {
  const { proxy, load } = await loadedProxy(store);
  await load.sees('HIT', 10);
  const mend = await fail();
  try {
    // Six clients that each waited out the deadline every time would not get this far.
    await load.sees(BYPASS, 400);
    expect(await proxy.health()).toEqual({ status: 'degraded', failing: ['store'] });
  } finally {
    await mend();
  }
  await load.sees('HIT', 10);
  await eventually(async () => expect(await proxy.health()).toEqual({ status: 'ok' }));
  expect(await load.stop()).toEqual([]);
  expect(proxy.notices.join('\n')).toMatch(/reading the store failed \(.+\).*reading the store has recovered/s);
  expect(proxy.notices.length).toBeLessThanOrEqual(4);
  expect(proxy.notices.join()).not.toContain(PASSWORD.slice(-3));
}

onEach<Server>([redis, redisCluster, postgres, pgvector], (server) => {
  const crash = async () => {
    await server().crash();
    return () => server().restart();
  };

  it('answers every request while the store is frozen', async () => rideOut(await server().fresh(), server().freeze));

  it('answers every request while the store is down', async () => rideOut(await server().fresh(), crash));
});

onEach<Server>([redis, postgres, pgvector], (server) => {
  it('starts while the store is down, and caches once it is up', async () => {
    const store = await server().fresh();
    await server().crash();
    const { proxy, load } = await loadedProxy(store);
    await load.sees(BYPASS, 10);
    expect(proxy.notices[0]).toMatch(/ECONNREFUSED/);
    await server().restart();
    await load.sees('HIT', 10);
    expect(await load.stop()).toEqual([]);
  });

  it('carries out an invalidation that failed before it serves again', async () => {
    const store = await server().fresh();
    const [cache, other] = [await cacheAt(store, { storeTimeoutMs: 500 }), await cacheAt(store)];
    await other.set({ ...question(1), tags: ['old'] }, 1);
    await other.set(question(2), 2);
    await eventually(async () => expect((await cache.lookup(question(1))).value).toBe(1));

    const thaw = await server().freeze();
    onTestFinished(thaw);
    await expect(cache.invalidate({ principal: 'acme', tag: 'old' })).rejects.toMatchObject({
      code: 'STORE_UNAVAILABLE',
    });
    thaw();
    const served = [];
    await eventually(async () => {
      served.push((await cache.lookup(question(1))).status);
      expect((await cache.lookup(question(2))).value).toBe(2);
    });
    expect(served).not.toContain('HIT');
    await eventually(async () => expect((await other.lookup(question(1))).status).toBe('MISS'));
  });

  it('closes while the store is frozen', async () => {
    const cache = await cacheAt(await server().fresh(), { storeTimeoutMs: 300 });
    onTestFinished(await server().freeze());
    expect(await cache.set(question(1), 1)).toBe(false);
    await cache.close();
  });
});

onEach([redis], (server) => {
  it('serves hits and takes invalidations while the store is full', async () => {
    const { proxy, load } = await loadedProxy(await server().fresh());
    await load.sees('HIT', 20);
    await server().command('CONFIG', 'SET', 'maxmemory', 1);
    await eventually(async () => expect((await proxy.health()).status).toBe('degraded'));
    await load.sees('HIT', 50);
    expect(await proxy.context.service.entries.invalidate({})).toBeGreaterThan(0);
    await load.sees('MISS', 50);
    expect(await proxy.metric('vetocache_entries')).toBe(0);
    await server().command('CONFIG', 'SET', 'maxmemory', 0);
    await load.sees('HIT', 10);
    expect(await load.stop()).toEqual([]);
    expect(proxy.notices).toEqual([
      expect.stringMatching(/writing to the store failed \(OOM/),
      expect.stringMatching(/recovered/),
    ]);
  });
});

onEach([redisCluster], (cluster) => {
  it("follows its slot to a promoted replica when the node in the store's URL dies", async () => {
    const [named] = cluster().nodes;
    const bus = await freePort();
    const replica = await startRedis('--cluster-enabled', 'yes', '--cluster-port', `${bus}`, '--masterauth', PASSWORD);
    onTestFinished(replica.stop);
    await named.command('CONFIG', 'SET', 'repl-diskless-sync-delay', 0);
    for (const node of cluster().nodes) await node.command('CLUSTER', 'MEET', '127.0.0.1', replica.port, bus);
    await eventually(async () => replica.command('CLUSTER', 'REPLICATE', await named.command('CLUSTER', 'MYID')));
    await eventually(async () => expect(await replica.command('INFO', 'replication')).toContain('link_status:up'));
    await eventually(async () => expect(await replica.command('CLUSTER', 'INFO')).toContain('cluster_state:ok'));

    // This prefix hashes to slot 3300, which the first node serves.
    const { proxy, load } = await loadedProxy((await named.fresh()).replace(/prefix=.*/, 'prefix=b'));
    await proxy.ask(chat, promptFor(500), { key: 'sk-early' });
    await load.sees('HIT', 10);
    await named.crash();
    await load.sees(BYPASS, 10);
    await replica.command('CLUSTER', 'FAILOVER', 'TAKEOVER');
    await load.sees('HIT', 10);
    expect((await proxy.ask(chat, promptFor(500), { key: 'sk-early' })).outcome).toBe('HIT exact');
    expect(await load.stop()).toEqual([]);
  });
});

onEach([redis], (server) => {
  it('connects anew when its server has become a replica', async () => {
    const cache = await cacheAt(await server().fresh());
    const connections = async () =>
      /total_connections_received:(\d+)/.exec(String(await server().command('INFO')))?.[1];
    const before = Number(await connections());
    await server().command('REPLICAOF', '127.0.0.1', server().port);
    expect(await cache.set(question(1), 1)).toBe(false);
    await server().command('REPLICAOF', 'NO', 'ONE');
    await eventually(async () => expect(await cache.set(question(1), 1)).toBe(true));
    // Three of them are this test's own.
    expect(Number(await connections()) - before).toBeGreaterThan(3);
  });
});

onEach([postgres, pgvector], (server) => {
  it('serves hits while the store takes no writes', async () => {
    const store = await server().fresh();
    const { proxy, load } = await loadedProxy(store);
    await load.sees('HIT', 20);
    const setReadOnly = async (value: string) => {
      await server().query(`ALTER SYSTEM SET default_transaction_read_only = ${value}`);
      await server().query('SELECT pg_reload_conf()');
    };
    await setReadOnly('on');
    await eventually(async () => expect((await proxy.health()).status).toBe('degraded'));
    await load.sees('HIT', 50);
    await setReadOnly('off');
    await eventually(async () => expect((await proxy.health()).status).toBe('ok'));
    expect(await load.stop()).toEqual([]);
    expect(proxy.notices).toEqual([
      expect.stringMatching(/writing to the store failed .*read-only/),
      expect.stringMatching(/recovered/),
    ]);
  });
});
