import { expect, it, onTestFinished, vi } from 'vitest';
import { clock } from '../../src/core/clock.js';
import { ModelPool } from '../../src/models/model-pool.js';
import { proxyOptions } from '../../src/proxy/options.js';
import { cacheAt, question, reworded } from '../stores/support/entries.js';
import { chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';

const [QUESTION, REWORDED] = ['What is the capital of Peru?', 'what is the capital of Peru'];
const inNamespace = (name, headers = {}) => ({ headers: { 'x-cache-namespace': name, ...headers } });

function skipSeconds(seconds) {
  const later = clock.now() + seconds * 1000;
  const now = vi.spyOn(clock, 'now').mockReturnValue(later);
  onTestFinished(() => now.mockRestore());
}

async function outcomes(proxy, prompts, options = {}) {
  const seen = [];
  for (const prompt of prompts) seen.push((await proxy.ask(chat, prompt, options)).outcome);
  return seen;
}

it('applies the first policy that matches model and namespace', async () => {
  const proxy = await testProxy({
    profile: 'exact',
    policies: [
      { match: { namespace: 'medical' }, cache: false },
      { match: { model: 'gpt-*', namespace: 'm*' }, profile: 'strict' },
    ],
  });
  const prompts = [QUESTION, QUESTION, REWORDED];
  expect(await outcomes(proxy, prompts, inNamespace('medical'))).toEqual(Array(3).fill('BYPASS policy'));
  expect(proxy.context.service.entries.size).toBe(0);
  expect(JSON.stringify(await proxy.context.service.inspector.decisions())).not.toContain('Peru');
  expect(await outcomes(proxy, prompts, inNamespace('maps'))).toEqual(['MISS cold', 'HIT exact', 'HIT semantic']);
  const otherModel = { ...inNamespace('maps'), extra: { model: 'o-gpt-1' } };
  expect(await outcomes(proxy, prompts, otherModel)).toEqual(['MISS cold', 'HIT exact', 'MISS cold']);
});

it('keeps embeddings and trajectories out too, and leaves `explain` working', async () => {
  const policies = [{ match: {}, cache: false }];
  const proxy = await testProxy({ policies });
  const body = JSON.stringify({ model: 'small', input: ['a', 'b'] });
  const reply = await fetch(`${proxy.url}/v1/embeddings`, { method: 'POST', headers: chat.auth('sk-test'), body });
  expect([reply.status, reply.headers.get('x-cache-reason')]).toEqual([200, 'policy']);

  const cache = await cacheAt('memory', { policies });
  const agent = cache.wrapAgent({ name: 'clerk', tools: {}, run: () => 'Lima' });
  expect((await agent({ principal: 'acme', goal: QUESTION })).reason).toBe('policy');
  expect([await cache.set(question(1), 'two'), cache.stats().entries]).toEqual([false, 0]);
  expect((await cache.explain(QUESTION, REWORDED)).serve).toBe(true);
});

it("matches Azure's deployment, whatever model the body names", async () => {
  const proxy = await testProxy({ policies: [{ match: { model: 'clinic-*' }, cache: false }] });
  const request = { method: 'POST', headers: chat.auth('sk-test'), body: JSON.stringify(chat.body(QUESTION, {})) };
  const reply = await fetch(`${proxy.url}/openai/deployments/clinic-4o/chat/completions`, request);
  expect([reply.status, reply.headers.get('x-cache-reason')]).toEqual([200, 'policy']);
});

it('has `explain` name the policies that would decide otherwise', async () => {
  const policies = [
    { match: { model: 'gpt-*' }, profile: 'exact' },
    { match: { namespace: 'long' }, ttl: 1000 },
    { match: {}, cache: false },
  ];
  const strict = await cacheAt('memory', { policies });
  expect((await strict.explain(QUESTION, REWORDED)).summary).toMatch(
    /would be served, .* For a request that matches policies\[0\] or policies\[2\], it would not be served\.$/,
  );
  const exact = await cacheAt('memory', { profile: 'exact', policies: [{ match: {}, profile: 'strict' }] });
  expect((await exact.explain(QUESTION, REWORDED)).summary).toMatch(/policies\[0\], it would be served\.$/);
  expect((await exact.explain(QUESTION, QUESTION)).summary).not.toContain('policies');
});

it("lets a policy's ttl exceed the top-level one, and a caller only shorten it", async () => {
  const proxy = await testProxy({ ttl: 10, policies: [{ match: { namespace: 'long*' }, ttl: 1000 }] });
  const callers = [
    inNamespace('short', { 'x-cache-ttl': '5000' }),
    inNamespace('long-a', { 'x-cache-ttl': '200' }),
    inNamespace('long-b', { 'x-cache-ttl': '5000' }),
  ];
  for (const caller of callers) await proxy.ask(chat, QUESTION, caller);
  const { entries } = proxy.context.service;
  const stored = await entries.read(await entries.idsThatMayHold(''));
  expect(stored.map(({ createdAt, expiresAt }) => (expiresAt - createdAt) / 1000)).toEqual([10, 200, 1000]);
});

it('holds stored entries and remembered requests to new policies', async () => {
  const proxy = await testProxy();
  const configure = (policy) =>
    proxy.context.service.configure(proxyOptions.parse({ policies: [{ match: {}, ...policy }] }));
  expect((await outcomes(proxy, Array(4).fill(QUESTION))).at(-1)).toBe('HIT exact');
  configure({ cache: false });
  expect(await outcomes(proxy, [QUESTION])).toEqual(['BYPASS policy']);
  configure({ ttl: 60 });
  expect(await outcomes(proxy, [QUESTION])).toEqual(['HIT exact']);
  skipSeconds(61);
  expect(await outcomes(proxy, [QUESTION])).toEqual(['MISS expired']);
});

it("takes a library request's model from its context, for volatility too", async () => {
  const policies = [{ match: { model: 'ticker' }, volatility: 'allow' as const }];
  const cache = await cacheAt('memory', { policies, volatilePatterns: ['prime'] });
  expect(await cache.set({ ...question(1), context: { model: 'ticker' } }, 'two')).toBe(true);
  expect(await cache.set({ ...question(1), context: { model: 'other' } }, 'two')).toBe(false);
});

it('lets a caller tighten the profile and never loosen it, on the same entries', async () => {
  const proxy = await testProxy({ minSimilarity: 0.1 });
  const under = (profile, prompt) =>
    proxy.ask(chat, prompt, { headers: { 'x-cache-profile': profile, 'cache-control': 'no-store' } });
  await proxy.ask(chat, QUESTION);
  expect((await under('exact', QUESTION)).outcome).toBe('HIT exact');
  expect((await under('exact', REWORDED)).outcome).toBe('MISS cold');
  expect((await under('strict', REWORDED)).outcome).toBe('HIT semantic');
  expect((await under('threshold', 'What is the capital of Peru in 1530?')).outcome).toMatch(/^MISS veto/);
  expect((await under('loose', QUESTION)).json.error.message).toContain('X-Cache-Profile must be one of');
});

it("gives a stricter caller no share in another's semantic hit", async () => {
  const cache = await cacheAt('memory');
  await cache.set(question(1), 'stored');
  const asked = [reworded(1), { ...reworded(1), profile: 'exact' as const }];
  const results = await Promise.all(asked.map((request) => cache.wrap(request, () => 'fresh')));
  expect(results.map(({ value }) => value)).toEqual(['stored', 'fresh']);
});

it("asks the verifier under each request's own profile", async () => {
  const run = vi.spyOn(ModelPool.prototype, 'run');
  onTestFinished(() => run.mockRestore());
  const policies = [{ match: {}, profile: 'balanced' as const }];
  const cache = await cacheAt('memory', { policies, embedderTimeoutMs: 30_000 });
  await cache.set({ principal: 'acme', prompt: 'How do I reset my password?' }, 'So.');
  for (const profile of [undefined, 'strict' as const])
    await cache.lookup({ principal: 'acme', prompt: 'How can I reset my password?', profile });
  expect(run.mock.calls.map(([[job]]) => job.profile)).toEqual(['balanced', 'strict']);
});

it("gives a policy's `threshold` its own floor", async () => {
  const cache = await cacheAt('memory', { policies: [{ match: {}, profile: 'threshold' }] });
  await cache.set({ principal: 'acme', prompt: QUESTION }, 'Lima');
  expect((await cache.lookup({ principal: 'acme', prompt: 'What is the currency of Peru?' })).reason).toBe('cold');
});

it('divides a key by tenant, caches nothing without one, and never lets the header replace the key', async () => {
  const proxy = await testProxy({ tenantHeader: 'X-Tenant', ignoreHeaders: ['x-*'] });
  const as = async (tenant, key?) =>
    (await proxy.ask(chat, QUESTION, { key, headers: { 'x-tenant': tenant } })).outcome;
  expect([await as('acme'), await as('acme'), await as('globex')]).toEqual(['MISS cold', 'HIT exact', 'MISS cold']);
  expect([await as('acme', 'sk-other'), await as('acme', null)]).toEqual(['MISS cold', 'BYPASS no_credential']);
  expect([await as(''), ...(await outcomes(proxy, [QUESTION]))]).toEqual(Array(2).fill('BYPASS no_tenant'));
  expect((await proxy.ask(chat, QUESTION, { headers: { 'x-tenant': 'a'.repeat(257) } })).status).toBe(400);
  expect(proxyOptions.safeParse({ tenantHeader: 'Authorization' }).success).toBe(false);
});
