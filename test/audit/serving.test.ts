import { afterEach, describe, expect, it, vi } from 'vitest';
import { APIS, chat } from '../support/apis.js';
import { mockUpstream } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { adminProxy, outcome, testCache } from './support.js';

const QUESTION = 'What is the capital of Australia?';
const REWORDED = "what's the capital of australia";

afterEach(() => vi.restoreAllMocks());

describe('audits', () => {
  it('spend nothing until they are set', async () => {
    const proxy = await adminProxy();
    for (const prompt of [QUESTION, QUESTION, REWORDED]) await proxy.ask(chat, prompt);
    expect(await proxy.admin('report')).toMatchObject({ traffic: { exact: 1, semantic: 1 }, falseHits: { n: 0 } });
    expect(proxy.upstream.calls).toHaveLength(1);
  });

  it.each(APIS)('run behind a streamed hit on $name, which neither waits nor changes', async (api) => {
    const proxy = await adminProxy({ audit: { share: 1 } });
    const held = latch();
    proxy.upstream.next({ text: 'It is Canberra.' }, { text: 'It is Sydney.', before: held.promise });
    await proxy.ask(api, QUESTION);
    const hit = { outcome: 'HIT semantic', text: 'It is Canberra.' };
    expect(await proxy.ask(api, REWORDED, { stream: true })).toMatchObject(hit);
    held.open();
    await expect.poll(() => proxy.admin('report')).toMatchObject({ falseHits: { k: 1, n: 1 }, entries: 1 });
    expect(proxy.upstream.calls[1].prompt).toBe(REWORDED);
  });

  it('are capped by the hour, and come off the savings', async () => {
    const prices = { 'gpt-test': { input: 0, output: 1000 } };
    const proxy = await adminProxy({ audit: { share: 1, maxPerHour: 2 }, prices });
    proxy.upstream.respond = () => ({ text: 'Canberra.', outputTokens: 100 });
    for (const prompt of [QUESTION, ...Array(5).fill(REWORDED)]) await proxy.ask(chat, prompt);
    const { savings } = await proxy.admin('report');
    expect(savings).toMatchObject({ auditCalls: 2, tokensUnpriced: 0 });
    expect([savings.dollarsSaved, savings.dollarsSpent, savings.dollarsNet]).toEqual(
      [0.5, 0.2, 0.3].map((sum) => expect.closeTo(sum)),
    );
    expect(await proxy.metric('vetocache_upstream_calls_total')).toBe(3);

    const now = performance.now.bind(performance);
    vi.spyOn(performance, 'now').mockImplementation(() => now() + 3_600_000);
    await proxy.ask(chat, REWORDED);
    expect((await proxy.admin('report')).savings.auditCalls).toBe(3);
  });

  it('draw the share that was asked for', async () => {
    let draws = 0;
    const { ask, cache } = await testCache({ audit: { share: 0.25 } });
    await ask(QUESTION);
    vi.spyOn(Math, 'random').mockImplementation(() => (draws++ % 20) / 20);
    for (let count = 0; count < 40; count++) await ask(REWORDED);
    expect((await cache.report()).falseHits.n).toBe(10);
  });

  it('fail quietly, and are aborted when the cache closes', async () => {
    const { ask, cache } = await testCache({ audit: { share: 1 } });
    await ask(QUESTION);
    expect(outcome(await ask(REWORDED, () => Promise.reject(new Error('down'))))).toBe('HIT semantic');
    expect(await cache.report()).toMatchObject({ skipped: 1, falseHits: { n: 0 } });
    const signals = [];
    await ask(REWORDED, (signal) => new Promise(() => signals.push(signal)));
    await expect.poll(() => signals.length).toBe(1);
    await cache.close();
    expect(signals[0].aborted).toBe(true);
  });

  it('check a replayed decision against the model', async () => {
    const { cache } = await testCache({ audit: { share: 1 }, tools: { get_price: 'read' } });
    const decide = (prompt, ticker) =>
      cache.decide({ principal: 'acme', prompt, tools: ['get_price'] }, () => ({
        calls: [{ tool: 'get_price', args: { ticker } }],
      }));
    await decide('Get the price of AAPL', 'AAPL');
    expect(outcome(await decide('Please get the price of AAPL', 'AAPL'))).toBe('HIT semantic');
    await decide('get the price of AAPL', 'AAPL.US');
    const [{ comparison }] = await cache.decisions({ show: 'wrong' });
    expect(comparison).toMatchObject({ why: 'other tool calls', fresh: 'get_price({"ticker":"AAPL.US"})' });
    expect((await cache.report()).falseHits).toMatchObject({ k: 1, n: 2 });
  });
});

describe('the judge', () => {
  const askUnclear = async ({ ask }) => {
    await ask('How do I relax?', 'Take a slow walk outside.');
    await ask('how do I relax', 'Take a slow walk outside.');
    await ask('how do I relax', 'Slow breathing exercises help most people.');
  };

  it('is asked only where the local comparison is unsure, and its cost is counted', async () => {
    const endpoint = await mockUpstream();
    endpoint.respond = () => ({ text: '**Different**.', outputTokens: 3 });
    const judge = { url: `${endpoint.url}/v1`, model: 'gpt-4o-mini-2024-07-18', key: 'sk-judge' };
    const subject = await testCache({ audit: { share: 1, judge } });
    await askUnclear(subject);
    await expect.poll(async () => (await subject.cache.report()).falseHits).toMatchObject({ k: 1, n: 2, unsure: 0 });
    expect(endpoint.calls).toMatchObject([
      { url: '/v1/chat/completions', headers: { authorization: 'Bearer sk-judge' } },
    ]);
    expect(JSON.parse(endpoint.calls[0].prompt)).toMatchObject({ cached: 'Take a slow walk outside.' });
    expect((await subject.cache.report()).savings.dollarsSpent).toBeGreaterThan(0);
  });

  it.each([
    ['throws', () => Promise.reject(new Error('no quota')), /the judge failed: no quota/],
    ['gives no verdict', () => true, /it must return "same"/],
  ])('leaves the comparison unsure when it %s', async (_, judge, notice) => {
    const subject = await testCache({ audit: { share: 1, judge } });
    await askUnclear(subject);
    expect((await subject.cache.report()).falseHits).toMatchObject({ k: 0, n: 2, unsure: 1 });
    expect(subject.notices).toEqual([expect.stringMatching(notice)]);
  });
});
