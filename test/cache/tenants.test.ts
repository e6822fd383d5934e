import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { FairLru } from '../../src/core/fair-lru.js';
import { outcome, testCache } from '../audit/support.js';
import { chat } from '../support/apis.js';
import { temporaryFolder, testProxy } from '../support/proxy.js';

const QUESTION = 'How do I reset my password?';

it("lets a busy tenant push out its own entries and log rows, and not a quiet one's", async () => {
  const { ask, cache } = await testCache({ maxEntries: 10, decisionLog: { size: 10 } });
  const { id } = await ask(QUESTION, 'Yes.', { principal: 'quiet' });
  for (let serial = 0; serial < 40; serial++) await ask(QUESTION, 'Yes.', { principal: 'busy', context: serial });
  expect((await cache.decisions()).map((row) => row.id)).toContain(id);
  expect(cache.stats().entries).toBe(10);
  expect(outcome(await ask(QUESTION, 'Yes.', { principal: 'quiet' }))).toBe('HIT exact');
  expect(outcome(await ask(QUESTION, 'Yes.', { principal: 'busy', context: 0 }))).toBe('MISS cold');
});

it("lets an indexing job push out its own embeddings, and not its key's answers", async () => {
  const proxy = await testProxy({ maxEntries: 10 });
  await proxy.ask(chat, QUESTION);
  const extra = { input: Array.from({ length: 40 }, (_, at) => `Passage ${at}`), messages: undefined };
  await (await proxy.post(chat, '', { path: '/v1/embeddings', extra })).json();
  await expect.poll(() => proxy.metric('vetocache_entries')).toBe(10);
  expect((await proxy.ask(chat, QUESTION)).outcome).toBe('HIT exact');
});

it('always evicts the oldest item of a largest tenant', () => {
  const evictsFairly = (tenants) => {
    const lru = new FairLru();
    for (const [serial, tenant] of tenants.entries()) {
      const before = [...lru, { tenant, serial }];
      lru.push(tenant, before.at(-1), 5);
      const [gone, ...more] = before.filter((item) => ![...lru].includes(item));
      expect([lru.size, more]).toEqual([Math.min(serial + 1, 5), []]);
      if (!gone) continue;
      const of = (name) => before.filter((item) => item.tenant === name);
      expect(gone).toBe(of(gone.tenant)[0]);
      expect(of(gone.tenant).length).toBe(Math.max(...tenants.map((name) => of(name).length)));
    }
  };
  fc.assert(fc.property(fc.array(fc.constantFrom('a', 'b', 'c', 'd'), { size: 'medium' }), evictsFairly), { seed: 1 });
});

it("keeps a decision that is set just after another process's invalidation", async () => {
  const options = { store: join(temporaryFolder(), 'cache.db'), tools: { help: 'read' } };
  const [a, b] = [await testCache(options), await testCache(options)];
  const request = { principal: 'acme', prompt: QUESTION, tools: ['help'] };
  await a.cache.invalidate({ principal: 'acme' });
  expect(await b.cache.setDecision(request, { calls: [{ tool: 'help', args: {} }] })).toBe(true);
  await b.cache.close();
  await expect.poll(async () => outcome(await a.cache.lookupDecision(request))).toBe('HIT exact');
});

it('gives an unexpected exception a reason of its own, and still answers', async () => {
  const { cache, notices } = await testCache({ volatilePatterns: ['x'] });
  const request = { principal: 'acme', prompt: QUESTION };
  const { test } = RegExp.prototype;
  RegExp.prototype.test = function (text) {
    if (this.source === 'x') throw new Error('a fault');
    return test.call(this, text);
  };
  const looked = await cache.wrap(request, () => 'Yes.').finally(() => Object.assign(RegExp.prototype, { test }));
  expect([outcome(looked), looked.value, notices]).toEqual([
    'BYPASS internal_error',
    'Yes.',
    [expect.stringContaining('a fault')],
  ]);
});
