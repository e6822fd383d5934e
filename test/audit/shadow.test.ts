import { describe, expect, it } from 'vitest';
import { APIS, chat } from '../support/apis.js';
import { latch } from '../support/upstream.js';
import { adminProxy, outcome, testCache } from './support.js';

const QUESTION = 'What is the capital of Australia?';
const REWORDED = "what's the capital of australia";

describe.each(APIS)('shadow mode on $name', (api) => {
  it.each([false, true])('relays every answer and compares would-be hits (stream: %s)', async (stream) => {
    const proxy = await adminProxy({ mode: 'shadow' });
    const exchanges = [
      [QUESTION, 'The capital is Canberra.'],
      [QUESTION, 'The capital is Canberra.'],
      [REWORDED, 'The capital is Canberra.'],
      [REWORDED, 'The capital is Sydney.'],
    ];
    for (const [prompt, text] of exchanges) {
      proxy.upstream.next({ text });
      expect(await proxy.ask(api, prompt, { stream })).toMatchObject({ outcome: 'MISS shadow', text });
      await proxy.admin('report');
    }
    expect(await proxy.admin('report')).toMatchObject({
      entries: 1,
      traffic: { cold: 1, exact: 1, semantic: 2, bypassed: 0 },
      falseHits: { k: 1, n: 2 },
      noiseFloor: { k: 0, n: 1 },
    });
    expect(await proxy.metric('vetocache_semantic_comparisons_total{agreement="different"}')).toBe(1);
    expect(await proxy.metric('vetocache_shadow_decisions_total{reason="semantic"}')).toBe(2);
    expect(await proxy.metric('vetocache_tokens_saved_total{direction="output"}')).toBe(0);
  });

  it('compares tool calls exactly, and replays none', async () => {
    const proxy = await adminProxy({ mode: 'shadow', tools: { get_price: 'read' } });
    for (const ticker of ['AAPL', 'AAPL', 'MSFT']) {
      proxy.upstream.next({ toolCalls: [{ name: 'get_price', args: { ticker } }] });
      const reply = await proxy.ask(api, 'Get the price of AAPL', { tools: ['get_price'] });
      expect(reply).toMatchObject({ outcome: 'MISS shadow', body: expect.stringContaining(ticker) });
      await proxy.admin('report');
    }
    expect((await proxy.admin('report')).noiseFloor).toMatchObject({ k: 1, n: 2, unsure: 0 });
  });
});

describe('shadow mode', () => {
  it('shares no call, and counts simultaneous twins as the hits that they would have been', async () => {
    const proxy = await adminProxy({ mode: 'shadow' });
    const held = latch();
    proxy.upstream.respond = () => ({ text: 'Canberra.', before: held.promise });
    const replies = Promise.all(Array.from({ length: 5 }, () => proxy.ask(chat, QUESTION)));
    await expect.poll(() => proxy.upstream.calls.length).toBe(5);
    held.open();
    await replies;
    expect(await proxy.admin('report')).toMatchObject({ entries: 1, traffic: { cold: 1, exact: 4 } });
  });

  it("passes upstream's errors on, and leaves them out of the rate", async () => {
    const proxy = await adminProxy({ mode: 'shadow' });
    await proxy.ask(chat, QUESTION);
    await proxy.admin('report');
    proxy.upstream.next({ status: 429, json: { error: { message: 'slow down' } } }, { finish: 'length' });
    expect(await proxy.ask(chat, REWORDED)).toMatchObject({ status: 429, json: { error: { message: 'slow down' } } });
    await proxy.ask(chat, REWORDED);
    expect(await proxy.admin('report')).toMatchObject({ skipped: 2, falseHits: { n: 0 } });
  });

  it('answers while the embedder hangs', async () => {
    const held = latch();
    const embed = (texts) => held.promise.then(() => texts.map(() => [1, 0]));
    const options = { embedder: { id: 'stuck', dimensions: 2, embed }, embedderTimeoutMs: 600_000 };
    const { ask, cache } = await testCache({ mode: 'shadow', ...options });
    expect(await ask(QUESTION, 'Canberra.')).toMatchObject({ value: 'Canberra.', reason: 'shadow' });
    expect(cache.stats().entries).toBe(0);
    held.open();
    await expect.poll(() => cache.stats().entries).toBe(1);
  });

  it('measures a caller that looks up and sets', async () => {
    const { cache } = await testCache({ mode: 'shadow' });
    const stored = [];
    for (const [prompt, answer] of [
      [QUESTION, { city: 'Canberra' }],
      [REWORDED, { city: 'Sydney' }],
    ]) {
      expect(outcome(await cache.lookup({ principal: 'acme', prompt }))).toBe('MISS shadow');
      stored.push(await cache.set({ principal: 'acme', prompt }, answer));
    }
    expect(stored).toEqual([true, false]);
    expect(await cache.labelledPairs()).toEqual([
      { a: QUESTION, b: REWORDED, label: 'distinct', source: 'comparison' },
    ]);
  });

  it('compares streams whatever their chunks', async () => {
    const { cache } = await testCache({ mode: 'shadow' });
    for (const [prompt, chunks] of [
      [QUESTION, ['It is Can', 'berra.']],
      [REWORDED, ['It', ' is Canberra.']],
    ]) {
      const { stream } = await cache.wrapStream({ principal: 'acme', prompt }, async function* () {
        yield* chunks;
      });
      for await (const chunk of stream) expect(chunks).toContain(chunk);
      await cache.report();
    }
    expect((await cache.report()).falseHits).toMatchObject({ k: 0, n: 1, unsure: 0 });
  });
});
