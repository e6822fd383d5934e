import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { outcome, testCache } from '../audit/support.js';
import { chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const STORED = 'How do I reset my password?';
const LIGHT = 'Hi, how do I reset my password? Thanks!';
const REWORDED = 'How can I reset my password?';

/** Its embedder finds all texts alike, and can be held. */
async function counting(options = {}) {
  const state = { held: undefined };
  const embed = vi.fn(async (texts) => {
    await state.held;
    return texts.map(() => [1, 0]);
  });
  const made = await testCache({ embedder: { id: 'alike', dimensions: 2, embed }, ...options });
  /** The outcome, and whether it took an embedding. */
  const cost = async (prompt, request = {}) => {
    embed.mockClear();
    const result = await made.ask(prompt, 'An answer.', request);
    return `${outcome(result)}${embed.mock.calls.length > 0 ? ', embedded' : ''}`;
  };
  return { ...made, state, cost };
}

describe('a known wording', () => {
  it('is served without the embedder if it has the normal form of a stored question', async () => {
    const { cost } = await counting();
    await cost(STORED);
    expect(await cost(LIGHT)).toBe('HIT semantic');
    expect(await cost(LIGHT, { principal: 'another' })).toBe('MISS cold, embedded');
    expect(await cost(LIGHT, { context: { model: 'other' } })).toBe('MISS cold, embedded');
  });

  it('needs the models only the first time that it is cleared', async () => {
    const { cost } = await counting();
    await cost(STORED);
    expect([await cost(REWORDED), await cost(REWORDED)]).toEqual(['HIT semantic, embedded', 'HIT semantic']);
  });

  it('is checked again for a stricter profile than the one that cleared it', async () => {
    const { cost } = await counting({ profile: 'balanced' });
    await cost(STORED);
    await cost(REWORDED);
    expect(await cost(REWORDED, { profile: 'strict' })).toBe('HIT semantic, embedded');
    expect(await cost(LIGHT, { profile: 'exact' })).toBe('MISS cold');
  });

  describe.each([LIGHT, REWORDED])('such as %j', (asked) => {
    async function known() {
      const made = await counting({ ttl: 60 });
      await made.ask(STORED);
      await made.ask(asked);
      const hit = await made.ask(asked);
      expect(outcome(hit)).toBe('HIT semantic');
      return { ...made, hit };
    }

    it('obeys expiry and maxAge', async () => {
      const { cache } = await known();
      const reasonFor = async (more) => (await cache.lookup({ principal: 'acme', prompt: asked, ...more })).status;
      vi.useFakeTimers({ toFake: ['Date'] });
      onTestFinished(() => void vi.useRealTimers());
      vi.advanceTimersByTime(30_000);
      expect([await reasonFor({}), await reasonFor({ maxAge: 10 })]).toEqual(['HIT', 'MISS']);
      vi.advanceTimersByTime(31_000);
      expect(await reasonFor({})).toBe('MISS');
    });

    it('obeys invalidation', async () => {
      const { cache, ask, hit } = await known();
      await cache.invalidate({ id: hit.entryId });
      expect(outcome(await ask(asked))).toBe('MISS cold');
    });

    it('obeys feedback', async () => {
      const { cache, ask, hit } = await known();
      await cache.feedback(hit.id, 'wrong');
      expect(outcome(await ask(asked))).toBe('MISS reported_wrong');
    });
  });

  it('is not served in any polite form once it has been reported', async () => {
    const { cache, ask } = await counting();
    const politely = async () => (await ask(`Hi! ${REWORDED} Thanks!`, 'The right one.')).value;
    await ask(STORED, 'The wrong one.');
    const hit = await ask(REWORDED);
    expect(await politely()).toBe('The wrong one.');
    await cache.feedback(hit.id, 'wrong');
    expect(await politely()).toBe('The right one.');
  });

  it("does not get past the user's volatile patterns", async () => {
    const { cost } = await counting({ volatilePatterns: ['thanks'] });
    await cost(STORED);
    expect(await cost(LIGHT)).toBe('BYPASS volatile');
  });
});

describe('a miss in an empty scope', () => {
  it('calls the model before its question is embedded, and is still stored', async () => {
    const { ask, state } = await counting();
    const held = latch();
    state.held = held.promise;
    const produce = vi.fn(() => 'An answer.');
    const first = ask(STORED, produce);
    await vi.waitFor(() => expect(produce).toHaveBeenCalled());
    held.open();
    expect([outcome(await first), outcome(await ask(REWORDED))]).toEqual(['MISS cold', 'HIT semantic']);
  });

  it.each([
    ['Generate a strong random password', 3],
    [STORED, 1],
  ])('makes, for %j three times at once, %i calls', async (prompt, calls) => {
    const { ask } = await counting();
    const held = latch();
    const produce = vi.fn(() => held.promise.then(() => 'An answer.'));
    const all = Promise.all([1, 2, 3].map(() => ask(prompt, produce)));
    await vi.waitFor(() => expect(produce).toHaveBeenCalledTimes(calls));
    held.open();
    await all;
    expect(produce).toHaveBeenCalledTimes(calls);
  });

  it.each([10, 500])('delivers all of %i chunks that come before the embedding', async (count) => {
    const { cache, state } = await counting({ maxStreamBytes: 1000 });
    state.held = sleep(20);
    const chunks = Array(count).fill('a chunk');
    const { stream } = await cache.wrapStream({ principal: 'acme', prompt: STORED }, async function* () {
      yield* chunks;
    });
    expect(await Readable.from(stream).toArray()).toEqual(chunks);
  });

  it.each([true, false])('delivers through the proxy a reply too long to keep, streamed: %s', async (stream) => {
    const embed = async (texts) => sleep(300).then(() => texts.map(() => [1, 0]));
    const proxy = await testProxy({ embedder: { id: 'slow', dimensions: 2, embed }, maxStreamBytes: 50_000 });
    const text = 'Use the link. '.repeat(stream ? 500 : 20_000);
    proxy.upstream.respond = () => ({ text });
    expect((await proxy.ask(chat, STORED, { stream })).text === text).toBe(true);
  });

  it('passes on a failure that comes before the embedding', async () => {
    const { ask, state } = await counting();
    state.held = new Promise((resolve) => setImmediate(resolve));
    await expect(ask(STORED, () => Promise.reject(new Error('down')))).rejects.toThrow('down');
  });
});
