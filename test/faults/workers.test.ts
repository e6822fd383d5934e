import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually } from '../stores/support/programs.js';
import { chat } from '../support/apis.js';
import { spawnProxy, temporaryFolder } from '../support/proxy.js';
import { promptFor, startLoad, tellingUpstream } from './load.js';

const UPSTREAM_CALLS = 'vetocache_upstream_calls_total';

function processes() {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return rows.map((row) => row.trim().split(/\s+/)).filter(([, , state]) => !state.startsWith('Z'));
}
const childrenOf = ({ pid }) => processes().flatMap(([child, parent]) => (Number(parent) === pid ? Number(child) : []));
const living = (pids: number[]) => processes().filter(([pid]) => pids.includes(Number(pid)));

async function serveWorkers(args: string[] = []) {
  return spawnProxy(['--workers', '2', ...args], { upstream: await tellingUpstream() });
}

it('shares one cache among the workers, and adds up their metrics', async () => {
  const proxy = await serveWorkers();
  const load = startLoad(() => [proxy.url]);
  await load.sees('HIT semantic', 20);
  expect(await load.stop()).toEqual([]);

  const hits = load.outcomes.filter((outcome) => outcome.startsWith('HIT')).length;
  expect(await proxy.metric('vetocache_requests_total{result="hit"}')).toBe(hits);
  expect(await proxy.metric(UPSTREAM_CALLS)).toBe(proxy.upstream.calls.length);
  expect(await proxy.metric('vetocache_lookup_duration_seconds_count')).toBe(load.outcomes.length);
  expect(await proxy.metric('vetocache_workers')).toBe(2);
  await eventually(async () => expect(await proxy.metric('vetocache_entries')).toBe(proxy.upstream.calls.length));

  const before = proxy.upstream.calls.length;
  await Promise.all(Array.from({ length: 20 }, () => proxy.ask(chat, promptFor(77))));
  expect(proxy.upstream.calls.length - before).toBe(1);

  const workers = childrenOf(proxy.child);
  proxy.child.kill('SIGTERM');
  expect(await proxy.exited).toEqual([0, null]);
  expect(living(workers)).toEqual([]);
  expect(proxy.output()).not.toMatch(/vetocache: /);
});

it('replaces crashed workers under load, with the options it started with, and no total falls', async () => {
  const config = join(temporaryFolder(), 'config.json');
  writeFileSync(config, '{ "ttl": 1000 }');
  const proxy = await serveWorkers(['--config', config]);
  writeFileSync(config, 'half edited');
  const load = startLoad(() => [proxy.url]);
  await load.sees('HIT', 20);

  const [calls, lookups] = [
    await proxy.metric(UPSTREAM_CALLS),
    await proxy.metric('vetocache_lookup_duration_seconds_count'),
  ];
  process.kill(childrenOf(proxy.child)[0], 'SIGKILL');
  await eventually(async () => expect(await proxy.metric('vetocache_worker_restarts_total')).toBe(1));
  await eventually(async () => expect(await proxy.metric('vetocache_workers')).toBe(2));
  for (const pid of childrenOf(proxy.child)) process.kill(pid, 'SIGKILL');
  await eventually(async () => expect(await proxy.metric('vetocache_worker_restarts_total')).toBe(3));
  await load.sees('HIT', 20);
  await load.stop();

  expect(await proxy.metric(UPSTREAM_CALLS)).toBeGreaterThanOrEqual(calls);
  expect(await proxy.metric('vetocache_lookup_duration_seconds_count')).toBeGreaterThan(lookups);
  expect(proxy.output().match(/worker \d+ ended with SIGKILL; starting another/g)).toHaveLength(3);
});

it('leaves no client hanging on a worker that died before it took the connection', async () => {
  const proxy = await serveWorkers();
  const [doomed] = childrenOf(proxy.child);
  process.kill(doomed, 'SIGSTOP');
  let answered = 0;
  const sockets = [0, 1].map(() => connect(Number(new URL(proxy.url).port), '127.0.0.1'));
  const closings = sockets.map((socket) => {
    socket.write('GET /health HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n');
    return once(socket.once('data', () => answered++).resume(), 'close').catch(() => {});
  });
  await Promise.race(closings);
  expect(await proxy.metric('vetocache_workers')).toBe(2);
  process.kill(doomed, 'SIGKILL');
  await Promise.all(closings);
  expect(answered).toBe(1);
});

it('leaves no worker behind when the primary is killed', async () => {
  const proxy = await serveWorkers();
  const workers = childrenOf(proxy.child);
  expect(workers).toHaveLength(2);
  proxy.child.kill('SIGKILL');
  await eventually(() => expect(living(workers)).toEqual([]));
});

it('reports a mistake once, and ends', async () => {
  await expect(serveWorkers(['--store', 'memory'])).rejects.toThrow(/workers cannot share the store "memory"/);
  await expect(serveWorkers(['--store', temporaryFolder()])).rejects.toThrow(
    /^serve ended: vetocache: [^\n]*folder[^\n]*\n$/,
  );
});
