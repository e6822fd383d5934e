import { describe, expect, it, vi } from 'vitest';
import { latch } from '../support/upstream.js';
import { call, pricesOf, rewordedPrice, testAgent } from './support.js';

const PRICE = call('get_price', { ticker: 'AAPL' });
const ASKED = 'What is the price of AAPL?';

describe('effects', () => {
  it.each([
    ['get_price', 'HIT exact', 'HIT semantic'],
    ['save_draft', 'HIT exact', 'MISS side_effect'],
    ['trade', 'MISS side_effect', 'MISS side_effect'],
    ['mystery', 'MISS side_effect', 'MISS side_effect'],
  ])('%s: a repeat is a %s, a rewording a %s', async (tool, repeat, rewording) => {
    const agent = await testAgent();
    await agent.teach('Handle the order for AAPL', call(tool, { ticker: 'AAPL' }));
    expect(await agent.outcome('Handle the order for AAPL')).toBe(repeat);
    expect(await agent.outcome('Please handle the order for AAPL.')).toBe(rewording);
  });

  it('lets the most dangerous of parallel calls decide', async () => {
    const agent = await testAgent();
    await agent.teach('Price AAPL, and buy it', [PRICE, call('trade', { ticker: 'AAPL' })]);
    await agent.teach('Price and history of AAPL', [PRICE, call('get_history', { ticker: 'AAPL' })]);
    expect(await agent.outcome('Price AAPL, and buy it')).toBe('MISS side_effect');
    expect(await agent.outcome('Price and history of AAPL')).toBe('HIT exact');
  });

  it('stores no call until a tool is declared', async () => {
    const agent = await testAgent({ tools: {} });
    await agent.teach(ASKED, PRICE);
    expect(agent.cache.stats().entries).toBe(0);
  });

  it('judges stored decisions by the present declarations', async () => {
    const agent = await testAgent();
    await agent.teach(ASKED, PRICE);
    agent.cache.configureReplay({ tools: { get_price: 'external_write' } });
    expect(await agent.outcome(ASKED)).toBe('MISS side_effect');
    agent.cache.configureReplay({});
    expect(await agent.outcome(ASKED)).toBe('BYPASS volatile');
    agent.cache.configureReplay({ agents: { default: { tools: { get_price: 'read' } } } });
    expect(await agent.outcome(ASKED)).toBe('HIT exact');
    expect(() => agent.cache.configureReplay({ tools: { get_price: 'safe' } })).toThrow(/tools\.get_price/);
  });

  it.each([
    [['get_price'], 1],
    [['get_price', 'trade'], 2],
    [['get_price', 'mystery'], 2],
  ])('with %j on offer, two callers at once make %i model calls', async (tools, expected) => {
    const { cache, request } = await testAgent();
    const held = latch();
    const ask = vi.fn(() => held.promise.then(() => ({ calls: [{ id: 'call_1', ...PRICE }] })));
    const both = [1, 2].map(() => cache.decide(request(ASKED, { tools }), ask));
    await vi.waitFor(() => expect(ask).toHaveBeenCalledTimes(expected));
    held.open();
    const results = await Promise.all(both);
    expect(ask).toHaveBeenCalledTimes(expected);
    expect(results.filter(({ value }) => value.calls[0].id === 'call_1')).toHaveLength(expected);
  });
});

describe('a chain of steps', () => {
  const steps = (id, result = { price: 190 }) => ({ steps: [{ id, ...PRICE, result }] });

  it('never hands the second turn the first one’s decision', async () => {
    for (const rule of ['default', 'decyra']) {
      const agent = await testAgent({ replay: { rule } });
      await agent.teach([ASKED, `${ASKED} Thanks`, `Hi. ${ASKED}`], PRICE);
      expect(await agent.outcome(`Hello, ${ASKED}`)).toBe('HIT semantic');
      expect(await agent.outcome(ASKED, steps('a'))).toMatch(/^MISS/);
    }
  });

  it('does not replay a step that the agent has just made, though the model once did', async () => {
    const agent = await testAgent();
    await agent.teach(ASKED, PRICE, steps('a'));
    expect(await agent.outcome(ASKED, steps('a'))).toBe('MISS repeated_step');
  });

  it('ignores call ids, and not results', async () => {
    const agent = await testAgent();
    await agent.teach(ASKED, call('get_history', { ticker: 'AAPL' }), steps('a'));
    expect(await agent.outcome(ASKED, steps('b'))).toBe('HIT exact');
    expect(await agent.outcome(ASKED, steps('b', { price: 191 }))).toBe('MISS cold');
  });

  it('serves an answer that follows a result on an exact repeat only', async () => {
    const agent = await testAgent();
    await agent.teach('Who founded AAPL?', 'Jobs and Wozniak', steps('a'));
    expect(await agent.outcome('Who founded AAPL?', steps('b'))).toBe('HIT exact');
    expect(await agent.outcome('Hi, who founded AAPL?', steps('b'))).toBe('MISS cold');
  });
});

describe('prose', () => {
  it('goes through the answer gate, whatever the votes say', async () => {
    const agent = await testAgent();
    await agent.teach(['What is a bond yield?', 'Explain a bond coupon', 'bond yield and coupon meaning'], 'It is…');
    expect(await agent.outcome('what is a bond yield')).toBe('HIT semantic');
    expect(await agent.outcome('Explain what a bond is')).toMatch(/^MISS/);
  });

  it('is not served for a rewording where a like request has needed a tool', async () => {
    const embed = (texts) => texts.map((text) => (/founder/.test(text) ? [1, 0.6] : [1, 0]));
    const agent = await testAgent({ embedder: { id: 'two', dimensions: 2, embed } });
    await agent.teach('Who founded AAPL?', 'Jobs and Wozniak');
    expect(await agent.outcome('who founded AAPL')).toBe('HIT semantic');
    await agent.teach('Who is the founder of AAPL?', call('find', { ticker: 'AAPL' }));
    expect(await agent.outcome('who founded AAPL')).toBe('MISS consensus:action_disagreement');
  });

  it('is not served for a volatile question, though its tool call is', async () => {
    const agent = await testAgent();
    await agent.teach('How many seats are left?', 'Four');
    await agent.teach('What is the price of AAPL right now?', PRICE);
    expect(await agent.outcome('How many seats are left?')).toBe('MISS volatile');
    expect(await agent.outcome('What is the price of AAPL right now?')).toBe('HIT exact');
  });

  it('is left out when calls are replayed for another wording', async () => {
    const { cache, request } = await testAgent();
    await cache.setDecision(request(ASKED), { calls: [{ id: 'old', ...PRICE }], output: 'Let me look.' });
    const exact = await cache.lookupDecision(request(ASKED));
    const reworded = await cache.lookupDecision(request(`Hi, ${ASKED}`));
    expect(exact.value).toEqual({ calls: [{ id: expect.stringMatching(/^call_/), ...PRICE }], output: 'Let me look.' });
    expect(reworded.value).toEqual({ calls: [{ id: expect.stringMatching(/^call_/), ...PRICE }] });
    expect(reworded.value.calls[0].id).not.toBe(exact.value.calls[0].id);
  });
});

describe('arguments from the clock', () => {
  it.each([
    ['Find flights to Rome tomorrow', { date: '2026-12-26' }],
    ['Find flights to Rome on Friday', { date: '01/01/2027' }],
    ['Find flights to Rome on May 20th', { date: '2027-05-20T00:00:00Z' }],
    ['Find errors from the last hour', { since: 1_798_230_000 }],
    ['Find sales for this month', { filter: { month: 12 } }],
    ['Find classes tomorrow', { on: 'Saturday' }],
    ['Find the annual report', { fiscal: 2026 }],
  ])('never replays %s as %j', async (prompt, args) => {
    const agent = await testAgent();
    await agent.teach(prompt, call('find', args));
    expect(await agent.outcome(prompt)).toBe('MISS volatile');
    expect(await agent.outcome(`${prompt}, please`)).toMatch(/^MISS/);
  });

  it.each([
    ['Find flights to Rome tomorrow', { date: 'tomorrow' }],
    ['Find flights to Rome on 20 May 2027', { date: '2027-05-20' }],
    ['Find sales for the last week', { days: 7 }],
  ])('replays %s as %j', async (prompt, args) => {
    const agent = await testAgent();
    await agent.teach(prompt, call('find', args));
    expect(await agent.outcome(prompt)).toBe('HIT exact');
  });
});

describe('guided replay', () => {
  const guided = async (decide) => {
    const agent = await testAgent({ replay: { guided: true } });
    await agent.teach(pricesOf('AAPL'), PRICE);
    const ask = vi.fn((_signal, guide) => decide(guide));
    return { agent, ask, result: await agent.cache.decide(agent.request(rewordedPrice('TSLA')), ask) };
  };
  const tesla = { calls: [call('get_price', { ticker: 'TSLA' })] };

  it('asks for the arguments alone, and does not let the answer vote', async () => {
    const { agent, ask, result } = await guided(() => tesla);
    expect(result).toMatchObject({ status: 'MISS', reason: 'guided', value: tesla });
    expect(ask.mock.calls.map(([, guide]) => guide.tool)).toEqual(['get_price']);
    expect(ask.mock.calls[0][1].hint).not.toContain('AAPL');
    expect(await agent.outcome(rewordedPrice('TSLA'))).toBe('HIT exact');
    expect(await agent.outcome(`${rewordedPrice('TSLA')}, please`)).toBe('MISS guided');
  });

  it.each([
    ['prose', () => ({ calls: [], output: 'I cannot.' })],
    ['another tool', () => ({ calls: [call('trade', { ticker: 'TSLA' })] })],
    ['an error', () => Promise.reject(new Error('400'))],
  ])('falls back to the full request after %s', async (_name, misfit) => {
    const { ask, result } = await guided((guide) => (guide ? misfit() : tesla));
    expect(result.value).toEqual(tesla);
    expect(ask).toHaveBeenCalledTimes(2);
  });
});

describe('misuse', () => {
  it('keeps no call that names a tool not on offer, or lacks a required argument', async () => {
    const { cache, request } = await testAgent();
    const tools = [{ name: 'get_price', parameters: { type: 'object', required: ['ticker'] } }];
    expect(await cache.setDecision(request(ASKED, { tools }), { calls: [call('find')] })).toBe(false);
    expect(await cache.setDecision(request(ASKED, { tools }), { calls: [call('get_price')] })).toBe(false);
    expect(await cache.setDecision(request(ASKED, { tools }), { calls: [PRICE] })).toBe(true);
  });

  it('refuses to work once closed', async () => {
    const { cache, request } = await testAgent();
    await cache.close();
    await expect(cache.lookupDecision(request(ASKED))).rejects.toMatchObject({ code: 'CLOSED' });
  });

  it('names what is wrong with a request or a decision', async () => {
    const { cache, request } = await testAgent();
    await expect(cache.decide({ principal: 'acme', prompt: ASKED }, () => ({ calls: [] }))).rejects.toThrow(/tools/);
    await expect(cache.decide(request(ASKED), undefined)).rejects.toThrow(/function/);
    await expect(cache.decide(request(ASKED), () => 'text')).rejects.toMatchObject({ code: 'INVALID_VALUE' });
  });
});
