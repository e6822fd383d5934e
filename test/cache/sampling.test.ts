import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { outcome, testCache } from '../audit/support.js';
import { APIS, chat } from '../support/apis.js';
import { temporaryFolder, testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const QUESTION = 'How do I reset my password?';

describe.each(APIS)('sampling on $name', (api) => {
  it('bypasses the cache above maxTemperature', async () => {
    const proxy = await testProxy();
    const at = async (temperature) => (await proxy.ask(api, QUESTION, { extra: { temperature } })).outcome;
    expect([await at(1.2), await at(1.2), await at(1), await at(1)]).toEqual([
      'BYPASS temperature',
      'BYPASS temperature',
      'MISS cold',
      'HIT exact',
    ]);
  });

  it.each([
    [{ temperature: 0.7 }, 5],
    [{ temperature: 0.7, seed: 1 }, 1],
    [{ temperature: 0 }, 1],
    [{}, 1],
  ])('makes, for five requests at once with %j, %i calls', async (extra, calls) => {
    const proxy = await testProxy();
    const held = latch();
    proxy.upstream.respond = () => ({ before: held.promise });
    const replies = Promise.all(Array.from({ length: 5 }, () => proxy.ask(api, QUESTION, { extra })));
    await vi.waitFor(() => expect(proxy.upstream.calls).toHaveLength(calls));
    held.open();
    expect(new Set((await replies).map(({ text }) => text)).size).toBe(calls);
  });

  it('gives a new answer to an end user who asks again at once, and the stored one to others', async () => {
    const proxy = await testProxy({ endUser: { shared: true } });
    const as = async (user, temperature = 0.7) =>
      (await proxy.ask(api, QUESTION, { user, extra: { temperature } })).outcome;
    expect([await as('ann'), await as('ann'), await as('bob'), await as('bob'), await as(undefined)]).toEqual([
      'MISS cold',
      'BYPASS regenerate',
      'HIT exact',
      'BYPASS regenerate',
      'HIT exact',
    ]);
    expect([await as('ann', 0), await as('ann', 0)]).toEqual(['MISS cold', 'HIT exact']);
  });
});

describe('a regenerate button', () => {
  it('is recognised by another process', async () => {
    const store = join(temporaryFolder(), 'cache.db');
    const first = await testProxy({ store });
    const second = await testProxy({ store }, first.upstream);
    const options = { user: 'ann', extra: { temperature: 0.7 } };
    await first.ask(chat, QUESTION, options);
    expect((await second.ask(chat, QUESTION, options)).outcome).toBe('BYPASS regenerate');
  });

  it('is not taken to be pressed after two minutes', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const { ask } = await testCache();
    const again = async () => outcome(await ask(QUESTION, 'Yes.', { context: { temperature: 0.7, user: 'ann' } }));
    expect([await again(), await again()]).toEqual(['MISS cold', 'BYPASS regenerate']);
    vi.advanceTimersByTime(121_000);
    expect(await again()).toBe('HIT exact');
  });
});

it('keeps a shared answer for the shortest ttl of those who waited for it', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const { ask } = await testCache();
  const outcomes = await Promise.all([3600, 5, 60].map((ttl) => ask(QUESTION, 'Yes.', { ttl })));
  expect(outcomes.map(outcome)).toEqual(['MISS cold', 'COALESCED in_flight', 'COALESCED in_flight']);
  expect(outcome(await ask(QUESTION))).toBe('HIT exact');
  vi.advanceTimersByTime(6000);
  expect(outcome(await ask(QUESTION))).toBe('MISS expired');
});
