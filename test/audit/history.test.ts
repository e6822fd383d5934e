import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { clock } from '../../src/core/clock.js';
import { DAY_MS } from '../../src/entries/records.js';
import { serviceOf } from '../../src/library/service-of.js';
import { type Backend, onEach, pgvector, postgres, redis, sqlite } from '../stores/support/servers.js';
import { chat } from '../support/apis.js';
import { spawnProxy, temporaryFolder, testProxy } from '../support/proxy.js';
import { askUnsure, FIRST, outcome, SECOND, storedText, testCache } from './support.js';

const PATIENCE = { timeout: 30_000, interval: 250 };
const file = () => join(temporaryFolder(), 'cache.db');
const waitingIn = (cache) => cache.decisions({ show: 'unsure' });

async function restart({ cache }, options) {
  await cache.report();
  await cache.close();
  return testCache(options);
}

onEach<Backend>([sqlite, redis, postgres, pgvector], (backend) => {
  it('keeps the counts and the rows to review over restarts, and counts a verdict once', async () => {
    const options = { store: await backend().fresh(), mode: 'shadow' };
    const first = await testCache(options);
    const { id } = await askUnsure(first, 'password');
    const { since, traffic, latency } = await first.cache.report();
    const second = await restart(first, options);
    expect(await waitingIn(second.cache)).toHaveLength(1);

    const [one, two] = [await restart(second, { store: options.store }), await testCache(options)];
    await expect.poll(async () => (await one.cache.report()).processes.reporting, PATIENCE).toBe(2);
    expect(await one.cache.report()).toMatchObject({ since, traffic, latency, shadow: { requests: 2 } });
    const row = { id, question: 'how do I reset my password?', comparison: { cached: FIRST, fresh: SECOND } };
    for (const { cache } of [two, one]) expect(await waitingIn(cache)).toMatchObject([row]);
    expect(await one.cache.feedback(id, 'wrong')).toBe('blocked');

    await two.cache.close();
    const last = await restart(one, options);
    expect(await waitingIn(last.cache)).toEqual([]);
    expect(await last.cache.report()).toMatchObject({ traffic, falseHits: { k: 1, n: 1, unsure: 0 } });
  });

  it.each([false, true])('erases the saved rows of a user or principal (listed before: %s)', async (listed) => {
    const options = { store: await backend().fresh(), mode: 'shadow' };
    const first = await testCache(options);
    await askUnsure(first, 'password', { user: 'ann' });
    await askUnsure(first, 'router', { principal: 'globex' });
    const { id } = await askUnsure(first, 'watch', { user: 'bob' });
    const { cache } = await restart(first, options);
    if (listed) expect(await waitingIn(cache)).toHaveLength(3);
    await cache.invalidate({ user: 'ann' });
    await cache.invalidate({ principal: 'globex' });
    expect(await storedText(cache)).not.toMatch(/password|router/);
    expect(await waitingIn(cache)).toMatchObject([{ id }]);
    expect(await storedText((await restart({ cache }, options)).cache)).not.toMatch(/password|router/);
  });
});

it.each([
  ['goes on from the evidence of earlier processes', () => 0.01, 'MISS error_budget'],
  ['starts afresh under another budget', (serial) => 0.01 + serial / 1e4, 'HIT semantic'],
])('%s', async (_, budgetAt, expected) => {
  const store = file();
  const outcomes = [];
  // No process sees more than one wrong hit.
  for (let serial = 0; serial < 8; serial++) {
    const { ask, cache } = await testCache({ store, audit: { share: 1, errorBudget: budgetAt(serial) } });
    await ask('What is the code of the door?', 'The code is 1111.', { context: { serial } });
    outcomes.push(outcome(await ask('what is the code of the door?', 'The code is 2222.', { context: { serial } })));
    await cache.report();
    await cache.close();
  }
  expect([outcomes[1], outcomes.at(-1)]).toEqual(['HIT semantic', expected]);
});

it('lets verdicts given after a restart trip the budget', async () => {
  const options = { store: file(), mode: 'shadow', audit: { errorBudget: 0.01 } };
  const first = await testCache(options);
  for (const thing of ['password', 'router', 'watch', 'phone', 'modem', 'laptop']) await askUnsure(first, thing);
  const { cache } = await restart(first, options);
  for (const { id } of await waitingIn(cache)) await cache.feedback(id, 'wrong');
  expect((await cache.report()).namespaces).toMatchObject([{ overBudget: true, falseHits: { k: 6, n: 6 } }]);
});

it('writes down no text under decisionLog.text: false, and still takes the verdict', async () => {
  const options = { store: file(), mode: 'shadow', decisionLog: { text: false } };
  const first = await testCache(options);
  const { id } = await askUnsure(first, 'password');
  const { cache } = await restart(first, options);
  expect(await storedText(cache)).not.toMatch(/how do I|Support can/);
  expect(await cache.feedback(id, 'wrong')).toBe('blocked');
});

it('writes down nothing of a no-store request, of a refusal or of a scope split', async () => {
  const store = file();
  const proxy = await testProxy({ store, mode: 'shadow' });
  const headers = { 'cache-control': 'no-store' };
  proxy.upstream.next({ text: FIRST }, { text: SECOND });
  await proxy.ask(chat, 'How do I reset my password?');
  await proxy.context.service.inspector.report();
  await proxy.ask(chat, 'how do I reset my password?', { headers });
  proxy.upstream.respond = () => ({ finish: 'length' });
  await proxy.ask(chat, 'How do I reset my 2 passwords?');
  for (const day of [1, 2]) await proxy.ask(chat, 'Why is the sky blue?', { system: `Today is 2027-01-0${day}.` });
  await expect.poll(async () => (await proxy.context.service.inspector.report()).falseHits.unsure, PATIENCE).toBe(1);
  await proxy.close();
  const { cache } = await testCache({ store });
  expect(await waitingIn(cache)).toEqual([]);
  expect(await storedText(cache)).not.toMatch(/how do I|Support can|2 passwords|Today is/);
});

it('keeps no more rows than the log does, and nothing past 30 days', async () => {
  const options = { store: file(), mode: 'shadow', decisionLog: { size: 2 } };
  let running = await testCache(options);
  for (const thing of ['password', 'router', 'watch']) {
    await askUnsure(running, thing);
    running = await restart(running, options);
  }
  const start = Date.now();
  const now = vi.spyOn(clock, 'now').mockImplementation(() => Date.now() + 29 * DAY_MS);
  onTestFinished(() => now.mockRestore());
  expect(await waitingIn(running.cache)).toHaveLength(2);
  running = await restart(running, options);
  expect(await storedText(running.cache)).not.toContain('how do I reset my password?');
  expect((await running.cache.report()).traffic.semantic).toBe(3);

  now.mockImplementation(() => start + 31 * DAY_MS);
  running = await restart(running, options);
  expect(await waitingIn(running.cache)).toEqual([]);
  expect((await running.cache.report()).traffic.semantic).toBe(0);
});

it('merges the figures of many short runs, and loses none', async () => {
  const options = { store: file(), profile: 'exact' };
  for (let run = 0; run < 70; run++) {
    const { ask, cache } = await testCache(options);
    await ask('Why is the sky blue?');
    await cache.close();
  }
  const { cache } = await testCache(options);
  expect((await cache.report()).traffic).toMatchObject({ cold: 1, exact: 69 });
  expect(await serviceOf.get(cache).entries.count({ kind: 'feedback' })).toBeLessThan(10);
});

it('has saved both before a crash', async () => {
  const store = file();
  const proxy = await spawnProxy(['--store', store, '--mode', 'shadow']);
  const { cache } = await testCache({ store });
  const { entries } = serviceOf.get(cache);
  proxy.upstream.next({ text: FIRST }, { text: SECOND });
  await proxy.ask(chat, 'How do I reset my password?');
  await expect.poll(() => entries.size, PATIENCE).toBe(1);
  await proxy.ask(chat, 'how do I reset my password?');
  await expect.poll(() => entries.count({ namespace: 'vetocache:reviews' }), PATIENCE).toBe(1);
  expect((await cache.report()).traffic).toMatchObject({ cold: 1, semantic: 1 });
  proxy.child.kill('SIGKILL');
  await expect.poll(() => waitingIn(cache), PATIENCE).toHaveLength(1);
  expect((await cache.report()).traffic).toMatchObject({ cold: 1, semantic: 1 });
}, 90_000);
