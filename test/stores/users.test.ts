import { expect, it, onTestFinished } from 'vitest';
import { chat, messages, responses } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { cacheAt, collect, entry, question, reworded, storeAt } from './support/entries.js';
import { openAsFirstRelease } from './support/first-release.js';
import { eventually } from './support/programs.js';
import { type Backend, memory, onEach, pgvector, postgres, redis, sqlite } from './support/servers.js';

const ADMIN = { adminToken: 'a-long-admin-token', storeTimeoutMs: 20_000 };
const QUESTION = 'What is the capital of Peru?';

async function admin({ url }, path, body?) {
  const headers = { authorization: `Bearer ${ADMIN.adminToken}` };
  const response = await fetch(`${url}/admin/${path}`, {
    headers,
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  return response.json();
}

onEach<Backend>([memory, sqlite, redis, postgres, pgvector], (backend) => {
  it("erases one user's entries, feedback and log rows, under one principal or all", async () => {
    const cache = await cacheAt(await backend().fresh());
    const askers = [
      ['acme', 'ann'],
      ['acme', 'bob'],
      ['globex', 'ann'],
    ];
    for (const [n, [principal, user]] of askers.entries()) {
      await cache.set({ ...question(n, principal), user }, user);
      await cache.feedback((await cache.lookup({ ...reworded(n, principal), user })).id, 'wrong');
    }
    expect((await cache.lookup({ ...question(0), user: 'bob' })).status).toBe('MISS');

    expect(await cache.invalidate({ principal: 'globex', user: 'ann' })).toBe(2);
    expect((await cache.lookup({ ...question(0), user: 'ann' })).value).toBe('ann');
    expect(await cache.invalidate({ user: 'ann' })).toBe(2);
    expect((await cache.labelledPairs()).map(({ a }) => a)).toEqual([question(1).prompt]);
    expect((await cache.decisions()).map((row) => row.question)).toEqual([question(0).prompt, reworded(1).prompt]);
    expect((await cache.lookup({ ...question(0), user: 'ann' })).status).toBe('MISS');
    expect((await cache.lookup({ ...question(1), user: 'bob' })).value).toBe('bob');
    expect(cache.notices).toEqual([]);
  });

  it("takes a key's principal to cover its tenants, and a tenant's to cover itself", async () => {
    const proxy = await testProxy({
      ...ADMIN,
      store: await backend().fresh(),
      principal: 'a_',
      tenantHeader: 'X-Tenant',
    });
    const ask = (tenant, key = null) =>
      proxy.ask(chat, QUESTION, { key, user: 'ann', headers: { 'x-tenant': tenant } });
    for (const tenant of ['x', 'xy', 'z']) await ask(tenant);
    await ask('x', 'sk-other');
    expect(await admin(proxy, 'invalidate', { principal: 'a_/x', user: 'ann' })).toEqual({
      deleted: 1,
      unattributed: 0,
    });
    expect(await admin(proxy, 'invalidate', { principal: 'a' })).toEqual({ deleted: 0 });
    expect(await admin(proxy, 'invalidate', { principal: 'a_' })).toEqual({ deleted: 2 });
    expect((await admin(proxy, 'decisions')).decisions).toHaveLength(1);
  });
});

onEach<Backend>([sqlite, redis, postgres, pgvector], (backend) => {
  it("leaves a user's words nowhere, on any replica, though others were served them", async () => {
    const options = { ...ADMIN, store: await backend().fresh(), endUser: { shared: true, header: 'X-User' } };
    const a = await testProxy(options);
    const b = await testProxy(options, a.upstream);
    const utf8 = Buffer.from('zoë').toString('latin1');
    await a.ask(chat, QUESTION, { user: 'zoë' });
    await a.ask(messages, QUESTION, { user: 'zoë' });
    await b.ask(responses, QUESTION, { headers: { 'x-user': utf8 } });
    const post = (path, body) =>
      fetch(a.url + path, {
        method: 'POST',
        headers: { ...chat.auth('sk-test'), 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
    await post('/v1/embeddings', { model: 'small', input: QUESTION, user: 'zoë' });
    await post('/v1/store', { goal: QUESTION, user: 'zoë', steps: [], output: 'Lima' });
    await a.ask(chat, 'What is the capital of Chile?', { user: 'bob' });
    const served = await b.ask(chat, 'what is the capital of Peru', { user: 'bob' });
    expect(served.outcome).toBe('HIT semantic');
    await admin(b, 'feedback', { id: served.headers.get('x-cache-id'), verdict: 'right' });

    expect(await admin(a, 'invalidate', { user: 'zoë' })).toEqual({ deleted: 6, unattributed: 0 });
    await eventually(async () => expect(JSON.stringify(await admin(b, 'decisions'))).not.toContain('Peru'));
    const store = await storeAt(options.store);
    expect(JSON.stringify(await store.get(await collect(store.find({}))))).not.toMatch(/Peru|zoë/);
    expect((await b.ask(chat, 'What is the capital of Chile?')).outcome).toBe('HIT exact');
  });

  it('says what release 0.1.0 stored without a user, and removes it when told to', async () => {
    const store = await backend().fresh();
    const old = await openAsFirstRelease(store);
    onTestFinished(() => old.close());
    const proxy = await testProxy({ ...ADMIN, store });
    const cache = await cacheAt(store);
    const owner = { principal: 'initech' };
    await cache.set({ ...question(1), ...owner }, 'nobody');
    await (await storeAt(store)).put([entry({ ...owner, exactKey: 'same', users: ['0'.repeat(32)] })]);
    await old.put([entry({ ...owner, exactKey: 'same' }), entry({ ...owner, kind: 'feedback' }), entry()]);

    const reply = await admin(proxy, 'invalidate', { ...owner, user: 'ann' });
    expect(reply).toMatchObject({ deleted: 0, unattributed: 2 });
    expect(await cache.invalidate({ ...owner, user: 'ann' })).toBe(0);
    expect(cache.notices).toContain(reply.advice);
    expect(await cache.invalidate(JSON.parse(reply.advice.slice(reply.advice.indexOf('{'))))).toBe(2);
    expect((await cache.lookup({ ...question(1), ...owner })).value).toBe('nobody');
  });
});

it('keeps no answer that was on its way when its user was erased', async () => {
  const cache = await cacheAt('memory');
  const [asked, answered] = [latch(), latch()];
  const request = { ...question(1), context: { user: 'ann' } };
  const wrapping = cache.wrap(request, async () => {
    asked.open();
    await answered.promise;
    return 'late';
  });
  await asked.promise;
  await cache.invalidate({ user: 'ann' });
  answered.open();
  await wrapping;
  expect([cache.stats().entries, await cache.decisions()]).toEqual([0, []]);
});
