import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, it, onTestFinished } from 'vitest';
import { cacheAt, collect, countingEmbedder, range, storeAt } from '../stores/support/entries.js';
import { end, eventually } from '../stores/support/programs.js';
import { type Backend, onEach, pgvector, postgres, redis, sqlite } from '../stores/support/servers.js';
import { APIS, chat, readReply } from '../support/apis.js';
import { CLI, spawnProxy, temporaryFolder, testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { promptFor, startLoad, tellingUpstream } from './load.js';

onEach<Backend>([sqlite, redis, postgres, pgvector], (backend) => {
  it('survives kill -9 of a replica that is writing and holds a lease, while another shares the store', async () => {
    const [store, upstream] = [await backend().fresh(), await tellingUpstream()];
    const [doomed, survivor] = await Promise.all([
      spawnProxy(['--store', store], { upstream }),
      testProxy({ store, storeTimeoutMs: 20_000 }, upstream),
    ]);
    const mine = { key: 'sk-mine' };
    await doomed.ask(chat, promptFor(500), mine);
    upstream.next({ before: latch().promise });
    doomed.ask(chat, promptFor(501), mine).catch(() => {});
    await eventually(() => expect(upstream.calls).toHaveLength(2));
    const waiting = survivor.ask(chat, promptFor(501), mine);

    const [doomedLoad, load] = [startLoad(() => [doomed.url]), startLoad(() => [survivor.url], 100_000)];
    await doomedLoad.sees('MISS', 40);
    expect(upstream.calls.filter(({ prompt }) => prompt === promptFor(501))).toHaveLength(1);
    doomed.child.kill('SIGKILL');
    await doomedLoad.stop();
    await load.sees('HIT', 10);
    expect(await load.stop()).toEqual([]);
    expect((await waiting).text).toBe('sk-mine asked about 501.');
    expect((await survivor.ask(chat, promptFor(500), mine)).outcome).toBe('HIT exact');
    expect(survivor.notices).toEqual([]);
    await survivor.close();

    const reopened = await storeAt(store);
    const ids = await collect(reopened.find({ kind: 'answer' }));
    const entries = await reopened.get(ids);
    expect(entries).toHaveLength(ids.length);
    for (const { text, payload, vector } of entries) {
      expect(JSON.stringify(JSON.parse(payload))).toContain(`asked about ${/\d+/.exec(text)?.[0]}.`);
      expect(vector).toHaveLength(384);
    }
  });
});

it('reopens an SQLite file whole, with every answer it delivered, after each kill -9', async () => {
  const [store, upstream] = [join(temporaryFolder(), 'cache.db'), await tellingUpstream()];
  for (const round of range(3)) {
    const proxy = await spawnProxy(['--store', store], { upstream });
    for (const earlier of range(round))
      expect((await proxy.ask(chat, promptFor(500 + earlier))).outcome).toBe('HIT exact');
    const load = startLoad(() => [proxy.url], 1000 * (round + 1));
    await load.sees('MISS', 20);
    await proxy.ask(chat, promptFor(500 + round));
    proxy.child.kill('SIGKILL');
    await Promise.all([proxy.exited, load.stop()]);
  }
  expect(new Database(store).prepare('PRAGMA integrity_check').all()).toEqual([{ integrity_check: 'ok' }]);
});

it('serves hits while another program holds the write lock of its SQLite file', async () => {
  const store = join(temporaryFolder(), 'cache.db');
  const proxy = await testProxy({ store }, await tellingUpstream());
  const load = startLoad(() => [proxy.url]);
  await load.sees('HIT', 20);
  const other = new Database(store);
  other.exec('BEGIN IMMEDIATE');
  await load.sees('HIT', 100);
  expect(await proxy.health()).toMatchObject({ status: 'degraded' });
  other.exec('ROLLBACK');
  await eventually(async () => expect(await proxy.health()).toEqual({ status: 'ok' }));
  expect(await load.stop()).toEqual([]);
  expect(proxy.notices).toHaveLength(2);
});

it('answers every request when its SQLite file cannot grow', async () => {
  const [store, upstream] = [join(temporaryFolder(), 'cache.db'), await tellingUpstream()];
  const serve = `ulimit -f 1000; exec "$0" "$1" serve --port 0 --embedder hashed --store "$2" --upstream "$3/v1" --anthropic-upstream "$3"`;
  const child = spawn('bash', ['-c', serve, process.execPath, CLI, store, upstream.url]);
  onTestFinished(() => end(child));
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => {
      output += chunk;
    });
  await eventually(() => expect(output).toMatch(/listening on \S+\n/));
  const load = startLoad(() => [/listening on (\S+)/.exec(output)[1]]);
  await eventually(() => expect(output).toMatch(/writing to the store failed/));
  await load.sees('MISS', 100);
  await load.sees('HIT');
  expect(await load.stop()).toEqual([]);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(output.match(/^vetocache: /gm).length).toBeLessThanOrEqual(2);
  expect((await cacheAt(store)).stats().entries).toBeGreaterThan(0);
});

it.each([
  ['one process', ['--embedder', 'local']],
  ['workers', ['--workers', '2']],
])('finishes and stores its streams on SIGTERM under load, as %s', async (_, args) => {
  const [store, upstream, release] = [join(temporaryFolder(), 'cache.db'), await tellingUpstream(), latch()];
  const proxy = await spawnProxy(['--store', store, ...args], { upstream });
  upstream.next(...APIS.map(() => ({ midway: release.promise })));
  const streams = await Promise.all(APIS.map((api) => proxy.post(api, promptFor(500), { stream: true })));
  const load = startLoad(() => [proxy.url]);
  await load.sees('MISS', 10);

  proxy.child.kill('SIGTERM');
  await eventually(() => expect(proxy.health()).rejects.toThrow());
  release.open();
  const replies = await Promise.all(APIS.map((api, n) => readReply(api, streams[n])));
  expect(replies).toMatchObject(APIS.map(() => ({ broken: false, text: expect.stringContaining(promptFor(500)) })));
  expect(await proxy.exited).toEqual([0, null]);
  await load.stop();

  const restarted = await testProxy({ store }, upstream);
  for (const api of APIS) expect((await restarted.ask(api, promptFor(500))).outcome).toBe('HIT exact');
});

it('serves no wrong answer while the replicas of one store are moved to another embedder', async () => {
  const [store, upstream] = [join(temporaryFolder(), 'cache.db'), await tellingUpstream()];
  const old = await testProxy({ store, embedder: countingEmbedder('old').embedder }, upstream);
  const urls = [old.url];
  const load = startLoad(() => urls);
  await old.ask(chat, promptFor(500));
  await load.sees('HIT semantic', 10);
  const next = await testProxy(
    { store, embedder: countingEmbedder('new', (vector) => vector.reverse()).embedder },
    upstream,
  );
  urls.push(next.url);
  expect((await next.ask(chat, promptFor(500))).outcome).toBe('HIT exact');
  await load.sees('HIT semantic', 30);
  expect(await load.stop()).toEqual([]);
  await eventually(() => expect(next.context.service.entries.unembedded).toBe(0));
  for (const proxy of [old, next])
    expect((await proxy.ask(chat, promptFor(500).toLowerCase())).outcome).toBe('HIT semantic');
});
