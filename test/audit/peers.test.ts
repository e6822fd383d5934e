import { join } from 'node:path';
import { expect, it } from 'vitest';
import { type Backend, onEach, pgvector, postgres, redis, sqlite } from '../stores/support/servers.js';
import { chat } from '../support/apis.js';
import { spawnProxy, temporaryFolder } from '../support/proxy.js';
import { adminOf, outcome, TOKEN, testCache } from './support.js';

const A = 'How do I reset my password?';
const B = 'How can I reset my password?';
const PATIENCE = { timeout: 20_000 };

onEach<Backend>([sqlite, redis, postgres, pgvector], (backend) => {
  it('takes feedback, reports and erases across replicas', async () => {
    const store = await backend().fresh();
    const one = await testCache({ store, audit: { share: 1 } });
    const [miss, hit] = [await one.ask(A), await one.ask(B)];
    const two = await testCache({ store });
    await expect.poll(async () => (await two.cache.report()).processes.reporting, PATIENCE).toBe(2);

    expect(await two.cache.feedback(hit.id, 'wrong')).toBe('blocked');
    await expect(two.cache.feedback(miss.id, 'wrong')).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    await expect(two.cache.feedback('unknown', 'wrong')).rejects.toMatchObject({ code: 'NOT_FOUND' });
    expect(outcome(await two.ask(B))).toBe('MISS reported_wrong');
    expect(await two.cache.report()).toMatchObject({
      traffic: { cold: 1, semantic: 1, refused: 1 },
      falseHits: { k: 1, n: 1 },
      latency: { miss: { count: 2 } },
    });
    expect((await one.cache.decisions()).map(({ reason }) => reason)).toEqual(['reported_wrong', 'semantic', 'cold']);

    await two.cache.invalidate({ principal: 'acme' });
    expect(await two.cache.decisions()).toEqual([]);
    await one.cache.close();
    expect((await two.cache.report()).processes).toEqual({ reporting: 1, silent: 0 });
  });
});

it('says when a replica has died, and then stops waiting for it', async () => {
  const store = join(temporaryFolder(), 'cache.db');
  const proxy = await spawnProxy(['--store', store]);
  const { cache } = await testCache({ store });
  await expect.poll(async () => (await cache.report()).processes.reporting, PATIENCE).toBe(2);
  proxy.child.kill('SIGKILL');
  await proxy.exited;
  expect((await cache.report()).processes).toEqual({ reporting: 1, silent: 1 });
  expect((await cache.report()).processes).toEqual({ reporting: 1, silent: 0 });
});

it('finds a decision whichever worker made it', async () => {
  const proxy = await spawnProxy(['--workers', '2', '--admin-token', TOKEN]);
  const { admin } = adminOf(proxy.url);
  await expect.poll(async () => (await admin('report')).processes.reporting, PATIENCE).toBe(2);
  // Connections go to the workers in turn, so each request opens its own.
  const headers = { connection: 'close' };
  await proxy.ask(chat, A, { headers });
  const ids = [];
  for (let count = 0; count < 4; count++) {
    const reply = await proxy.ask(chat, B, { headers });
    if (reply.outcome.startsWith('HIT')) ids.push(reply.headers.get('x-cache-id'));
  }
  expect(ids.length).toBeGreaterThan(2);
  for (const id of ids) expect(await admin('feedback', { id, verdict: 'right' })).toEqual({ effect: 'noted' });
  expect((await admin('decisions')).decisions).toHaveLength(5);
});
