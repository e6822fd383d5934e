import { afterEach, describe, expect, it, vi } from 'vitest';
import { createCache } from '../../../src/index.js';
import { classifier, embedder, LOOSE, SYSTEM, served, wrong } from './support.js';

afterEach(() => vi.restoreAllMocks());

describe('consensus on answers', () => {
  it('is on by default, serves nothing before its proof, and goes on checking', async () => {
    const { run, scope } = await classifier();
    expect(served(await run(400))).toEqual([]);
    const early = await scope();
    expect(early).toMatchObject({ state: 'measuring', k: 0, errorBudget: 0.01, answers: 4 });
    expect(early.bound).toBeGreaterThan(0.01);

    await run(early.moreRequests + 20);
    const results = await run(300);
    const checks = results.filter(({ reason }) => reason === 'spot_check');
    expect(served(results).length).toBeGreaterThan(250);
    expect(checks.length).toBeGreaterThan(4);
    expect(checks[0].status).toBe('MISS');
    expect(wrong(results)).toEqual([]);
    expect(await scope()).toMatchObject({ state: 'serving', moreRequests: 0 });
  });

  it('stores no hit, so that hits do not vote', async () => {
    const { cache, run } = await classifier(LOOSE);
    const results = await run(300);
    expect(served(results).length).toBeGreaterThan(100);
    expect(cache.stats().entries).toBe(300 - served(results).length);
  });

  it('never serves a scope whose neighbours are wrong more often than the budget allows', async () => {
    const { run } = await classifier();
    expect(served(await run(1500, ({ topic, chance }) => (chance < 0.03 ? 'other' : topic)))).toEqual([]);
  });

  it.each([[{ consensus: false }], [{ ...LOOSE, profile: 'exact' }]])('stays out under %j', async (options) => {
    const { run, scope } = await classifier(options);
    expect(served(await run(250))).toEqual([]);
    expect(await scope()).toBeUndefined();
  });

  it('stays out for a caller or a policy that says `exact`, in a scope that serves others', async () => {
    const { run } = await classifier({ ...LOOSE, policies: [{ match: { namespace: 'legal' }, profile: 'exact' }] });
    expect(served(await run(250)).length).toBeGreaterThan(0);
    expect(served(await run(20, undefined, { profile: 'exact' }))).toEqual([]);
    expect(served(await run(250, undefined, { namespace: 'legal' }))).toEqual([]);
  });

  it('leaves out what is never stored', async () => {
    const { run, send, next } = await classifier({ ...LOOSE, volatilePatterns: ['urgent'] });
    expect(served(await run(250)).length).toBeGreaterThan(0);
    expect((await send(`${next().text} urgent`, 'billing')).reason).toBe('volatile');
  });

  it.each([[{ system: `${SYSTEM} Be careful.` }], [{ principal: 'another' }], [{ context: { model: 'new' } }]])(
    'begins again in the scope of %j',
    async (change) => {
      const { run } = await classifier(LOOSE);
      expect(served(await run(250)).length).toBeGreaterThan(0);
      expect(served(await run(60, undefined, change))).toEqual([]);
    },
  );

  it('takes JSON that is spaced or ordered otherwise for the same answer', async () => {
    const { run } = await classifier(LOOSE);
    const spell = ({ topic, chance }) => (chance < 0.5 ? `{"a":1,"b":"${topic}"}` : `{ "b": "${topic}", "a": 1 }`);
    expect(served(await run(250, spell)).length).toBeGreaterThan(50);
  });

  it.each([
    [undefined, true],
    ['The customer Ann Lee says that she was charged twice.', false],
  ])('with the reasoning %j beside the label, serves: %s', async (reasoning_content, serves) => {
    const { run } = await classifier(LOOSE);
    const reply = ({ topic }) => ({
      choices: [{ finish_reason: 'stop', message: { role: 'assistant', content: topic, reasoning_content } }],
    });
    expect(served(await run(250, reply)).length > 0).toBe(serves);
  });

  it('steps back when the answers change, and earns its hits again', async () => {
    const { run, scope } = await classifier(LOOSE);
    await run(300);
    const renamed = ({ topic }) => `${topic} team`;
    await run(150, renamed);
    expect(await scope()).toMatchObject({ drifts: 1 });
    const later = await run(500, renamed);
    expect(wrong(later)).toEqual([]);
    expect(served(later).length).toBeGreaterThan(100);
  });

  it('protects a rare answer that one word decides', async () => {
    const { run } = await classifier();
    const label = ({ text, topic, chance }) => (chance < 0.015 ? [`${text} lawyer`, 'escalate'] : topic);
    const results = await run(2500, label);
    expect(served(results).length).toBeGreaterThan(1000);
    expect(served(results).filter(({ answer }) => answer === 'escalate')).toEqual([]);
  });

  it.each([
    ['once its examples have been invalidated', {}],
    ['that is never stored', { shouldStore: (answer) => answer !== 'escalate' }],
  ])('protects a rare answer %s', async (_when, request) => {
    const { cache, run } = await classifier(LOOSE);
    const label = ({ text, topic, chance }) => (chance < 0.05 ? [`${text} lawyer`, 'escalate'] : topic);
    await run(300, label, request);
    if (!request.shouldStore) await cache.invalidate({ all: true });
    await run(30);
    const results = await run(300, label, request);
    expect(served(results).length).toBeGreaterThan(50);
    expect(wrong(results)).toEqual([]);
  });

  it.each([
    ['a count of tokens', (topic, chance) => ({ text: topic, usage: { tokens: chance } }), true],
    ['a constant', (topic) => ({ text: topic, usage: {}, source: 'model' }), true],
    ["the request's own id", (topic, chance) => ({ text: topic, usage: {}, ticket: `T-${chance}` }), false],
    ['a verdict of its own', (topic, chance) => ({ text: topic, usage: {}, urgent: chance < 0.5 }), false],
    [
      'its log probabilities',
      (content, logprob) => ({
        choices: [
          { finish_reason: 'stop', message: { content }, logprobs: { content: [{ token: content, logprob }] } },
        ],
      }),
      false,
    ],
  ])('tells whether a label with %s beside it is the same answer', async (_what, reply, serves) => {
    const { run } = await classifier(LOOSE);
    expect(served(await run(200, ({ topic, chance }) => reply(topic, chance))).length > 0).toBe(serves);
  });

  it.each([
    ['alone', (ticket) => ticket],
    ['after a template', (ticket) => `${'Mind the list of teams in the handbook. '.repeat(5)}\n\nMessage: ${ticket}`],
  ])('serves long tickets that end in a question, %s', async (_where, write) => {
    const { run } = await classifier(LOOSE);
    const story = 'It has been like this for a week, and nobody has written back. '.repeat(5);
    const label = ({ text, topic }) => [write(`${text}. ${story}\n\nCan you help me?`), topic];
    const results = await run(200, label);
    expect(served(results).length).toBeGreaterThan(30);
    expect(wrong(results)).toEqual([]);
    expect(served(await run(150, label, { system: 'You are a helpful assistant.' }))).toEqual([]);
  });

  it.each([
    [{}, 'needs_consent'],
    [{ consensus: {} }, 'serving'],
  ])('where one answer has over 90%% and the options are %j, is %s', async (options, state) => {
    const { run, scope, next } = await classifier(options);
    const results = await run(900, ({ chance }) =>
      chance < 0.04 ? [next('billing').text, 'flag'] : [next('account').text, 'safe'],
    );
    expect(served(results).length > 0).toBe(state === 'serving');
    expect(await scope()).toMatchObject({ state });
  });

  it("does not serve an answer that holds its neighbours' value to a request with another", async () => {
    const { run, send, next } = await classifier(LOOSE);
    const about =
      (value) =>
      ({ text, topic }) => [`${text} ${value}`, `${topic} for ${value}`];
    expect(served(await run(250, about('order 4471 in Paris'))).length).toBeGreaterThan(0);
    for (const other of ['order 4472 in Paris', 'order 4471 in Lyon', 'order in Paris']) {
      expect((await send(...about(other)(next()))).status).toBe('MISS');
    }
  });

  it('obeys feedback and invalidation, and gives the gate no example', async () => {
    const { cache, run, send } = await classifier(LOOSE);
    const [hit] = served(await run(250)).slice(-1);
    expect(await cache.feedback(hit.id, 'wrong')).toBe('blocked');
    expect((await send(hit.text, 'other')).reason).toBe('reported_wrong');
    expect(await cache.labelledPairs()).toEqual([]);
    await cache.invalidate({ all: true });
    expect(served(await run(3))).toEqual([]);
  });

  it('only counts its hits in shadow mode', async () => {
    const { cache, run } = await classifier({ ...LOOSE, mode: 'shadow' });
    for (let round = 0; round < 50; round++) {
      expect(served(await run(5))).toEqual([]);
      await cache.report();
    }
    expect((await cache.report()).traffic.consensus).toBeGreaterThan(20);
  });

  it.each([[true], [{ errorBudget: 0 }], [{ errorBudget: 5 }], [{ budget: 0.01 }]])(
    'refuses the option %j',
    async (consensus) => {
      await expect(createCache({ embedder, consensus })).rejects.toThrow(/consensus/);
    },
  );
});
