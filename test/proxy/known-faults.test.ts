// Faults that users of other caches have reported. Each "must miss" has a control that hits.
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { APIS, chat } from '../support/apis.js';
import { mockUpstream, temporaryFolder, testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

/** Nominates every stored entry for every question, so that only the gate stands in the way. */
const flat = (id = 'flat', dimensions = 8) => ({
  id,
  dimensions,
  embed: (texts) =>
    texts.map((text) => Array.from({ length: dimensions }, (_, at) => (at ? 1 : 1 + text.length / 1e6))),
});

const QUESTION = 'How do I make lentil soup?';
const REWORDED = 'how do I make lentil soup, please';
const MANUAL = Array.from({ length: 300 }, (_, at) => `Step ${at} fits the bracket to the frame with care.`).join(' ');

afterEach(() => vi.useRealTimers());

describe.each(APIS)('$name', (api) => {
  const outcomes = async (proxy, ...asks) => {
    const seen = [];
    for (const asked of asks) seen.push((await proxy.ask(api, ...[asked].flat())).outcome);
    return seen;
  };

  it.each([
    ['turn on autosave', 'turn off autosave', /^MISS veto:polarity$/],
    ['should I water a cactus in winter', 'should I avoid watering a cactus in winter', /^MISS veto:/],
    ['how do I make soup', 'what causes the tides', /^MISS veto:/],
  ])('at any similarity, "%s" does not answer "%s"', async (stored, asked, refusal) => {
    const [, refused, control] = await outcomes(
      await testProxy({ embedder: flat() }),
      stored,
      asked,
      `Please, ${stored}`,
    );
    expect(refused).toMatch(refusal);
    expect(control).toBe('HIT semantic');
  });

  it('tells apart two questions at the end of one long manual', async () => {
    const ending = (question) => `${MANUAL}\n\n${question}`;
    const proxy = await testProxy({ embedder: flat() });
    const seen = await outcomes(
      proxy,
      ...['list the warnings', 'list the parts', 'Please list the warnings.'].map(ending),
    );
    expect(seen).toEqual(['MISS cold', expect.stringMatching(/^MISS veto:/), 'HIT semantic']);
  });

  it.each([
    ['conversations', { history: ['Tell me about Peru', 'Sure.'] }, { history: ['Tell me about Nepal', 'Sure.'] }],
    ['system prompts', { system: 'Answer in French.' }, { system: 'Answer in German.' }],
    ['keys', { key: 'sk-one' }, { key: 'sk-two' }],
    ['end users', { user: 'ann' }, { user: 'bob' }],
    ['organisations', { headers: { 'openai-organization': 'a' } }, { headers: { 'openai-organization': 'b' } }],
    ['betas', { headers: { 'anthropic-beta': 'a' } }, {}],
    ['queries', { path: `${api.path}?api-version=1` }, { path: `${api.path}?api-version=2` }],
    ['models', { extra: { model: 'large' } }, { extra: { model: 'small' } }],
    ['reasoning efforts', { extra: { reasoning_effort: 'low' } }, { extra: { reasoning_effort: 'high' } }],
    ['tool choices', { extra: { tool_choice: 'none' } }, { extra: { tool_choice: 'auto' } }],
    ['values of an invented field', { extra: { flavour: 1 } }, { extra: { flavour: 2 } }],
    ['namespaces', { headers: { 'x-cache-namespace': 'a' } }, { headers: { 'x-cache-namespace': 'b' } }],
    [
      'tenants that name one namespace',
      { key: 'sk-one', headers: { 'x-cache-namespace': 'one' } },
      { key: 'sk-two', headers: { 'x-cache-namespace': 'one' } },
    ],
  ])('keeps two %s apart', async (_kind, first, second) => {
    const proxy = await testProxy();
    await proxy.ask(api, QUESTION, first);
    expect(
      await outcomes(
        proxy,
        [REWORDED, { ...second, headers: { ...second.headers, 'cache-control': 'no-store' } }],
        [QUESTION, second],
      ),
    ).toEqual(['MISS cold', 'MISS cold']);
    expect(await proxy.ask(api, REWORDED, first)).toMatchObject({
      outcome: 'HIT semantic',
      text: `answer 1 to: ${QUESTION}`,
    });
  });

  it.each([[{ key: 'sk-other' }], [{ user: 'bob' }]])('does not coalesce with the call of %j', async (other) => {
    const proxy = await testProxy();
    const held = latch();
    proxy.upstream.respond = () => ({ before: held.promise });
    const pending = [{}, other].map((options) => proxy.ask(api, MANUAL, options));
    await vi.waitFor(() => expect(proxy.upstream.calls).toHaveLength(2), 10_000);
    held.open();
    const [first, second] = await Promise.all(pending);
    expect(first.text).not.toBe(second.text);
  });

  it.each([false, true])('relays a 503 unchanged and stores only the success (stream=%s)', async (stream) => {
    const proxy = await testProxy();
    const json = { error: { message: 'busy', type: 'server_error' } };
    const headers = {
      'retry-after': '7',
      'retry-after-ms': '7000',
      'x-should-retry': 'true',
      'x-ratelimit-limit-tokens': '9',
    };
    proxy.upstream.next({ status: 503, json, headers });
    const failure = await proxy.ask(api, QUESTION, { stream });

    expect(failure).toMatchObject({ status: 503, body: JSON.stringify(json) });
    expect(Object.fromEntries(failure.headers)).toMatchObject(headers);
    expect(proxy.upstream.calls).toHaveLength(1);
    expect(await outcomes(proxy, QUESTION, QUESTION)).toEqual(['MISS cold', 'HIT exact']);
  });

  it.each([
    ['length', false],
    ['length', true],
    ['refusal', false],
    ['refusal', true],
  ])('does not store an answer that ends by %s (stream=%s)', async (finish, stream) => {
    const proxy = await testProxy();
    proxy.upstream.next({ finish, outputTokens: 20 });
    const seen = await outcomes(proxy, [QUESTION, { limit: 20, stream }], [QUESTION, { limit: 500 }], QUESTION);
    expect(seen).toEqual(['MISS cold', 'MISS cold', 'HIT exact']);
  });

  it('serves an answer to any token limit that it fits', async () => {
    const asks = [500, 50, 49].map((limit) => [QUESTION, { limit, stream: true }]);
    expect(await outcomes(await testProxy(), ...asks)).toEqual(['MISS cold', 'HIT exact', 'MISS token_limit']);
  });

  it('never nominates an unfinished answer', async () => {
    const proxy = await testProxy();
    const rest = latch();
    proxy.upstream.next({ midway: rest.promise });
    const unfinished = await proxy.post(api, QUESTION, { stream: true });
    expect(await outcomes(proxy, [REWORDED, { headers: { 'cache-control': 'no-store' } }])).toEqual(['MISS cold']);
    rest.open();
    await unfinished.text();
    expect(await outcomes(proxy, REWORDED, [QUESTION, { stream: true }])).toEqual(['HIT semantic', 'HIT exact']);
  });

  it('reports tokens spent and saved apart', async () => {
    const proxy = await testProxy();
    await outcomes(proxy, [QUESTION, { stream: true }], QUESTION, QUESTION, REWORDED);
    const total = async (name) =>
      (await proxy.metric(`${name}{direction="input"}`)) + (await proxy.metric(`${name}{direction="output"}`));
    expect(await total('vetocache_tokens_spent_total')).toBe(80);
    expect(await total('vetocache_tokens_saved_total')).toBe(240);
  });

  it('does not renew a TTL on a hit', async () => {
    const proxy = await testProxy({ ttl: 60 });
    vi.useFakeTimers({ toFake: ['Date'] });
    const seen = [];
    for (const prompt of [QUESTION, QUESTION, REWORDED, QUESTION]) {
      const { outcome, headers } = await proxy.ask(api, prompt);
      seen.push([outcome, headers.get('age')]);
      vi.setSystemTime(Date.now() + 20_000);
    }
    expect(seen).toEqual([
      ['MISS cold', null],
      ['HIT exact', '20'],
      ['HIT semantic', '40'],
      ['MISS expired', null],
    ]);
  });

  it('does not cache an answer that decays, even on an exact repeat', async () => {
    const asks = Array(2).fill('What is the price of bitcoin right now?');
    expect(await outcomes(await testProxy(), ...asks)).toEqual(['BYPASS volatile', 'BYPASS volatile']);
    expect(await outcomes(await testProxy({ volatility: 'ttl' }), ...asks)).toEqual(['MISS cold', 'HIT exact']);
  });
});

describe('the embedder', () => {
  it.each([
    ['hangs', () => new Promise(() => {})],
    ['gives 429', () => Promise.reject(new Error('status 429'))],
  ])('%s: upstream and exact hits go on, and it recovers unaided', async (_fault, fail) => {
    const embed = vi.fn(fail);
    const proxy = await testProxy({ embedder: { ...flat(), embed }, embedderTimeoutMs: 50 });
    expect(await proxy.ask(chat, QUESTION)).toMatchObject({ status: 200, outcome: 'MISS embedder_unavailable' });
    expect((await proxy.ask(chat, QUESTION)).outcome).toBe('HIT exact');
    expect(await proxy.health()).toEqual({ status: 'degraded', failing: ['embedder'] });

    embed.mockImplementation(flat().embed);
    const probe = () => proxy.ask(chat, 'How can I make lentil soup?', { headers: { 'cache-control': 'no-store' } });
    await vi.waitFor(async () => expect(await proxy.health()).toEqual({ status: 'ok' }), 20_000);
    await vi.waitFor(async () => expect((await probe()).outcome).toBe('HIT semantic'), 20_000);
  });

  it.each([8, 16])('is never compared with another one of %i dimensions after a restart', async (dimensions) => {
    const upstream = await mockUpstream();
    const options = { store: join(temporaryFolder(), 'cache.db'), profile: 'threshold' };
    const before = await testProxy({ ...options, embedder: flat('old', 8) }, upstream);
    await before.ask(chat, QUESTION);
    await before.close();

    // The new model puts the stored question elsewhere, and every other text where the old model put that one.
    const opposite = (text) => Array(dimensions).fill(text === QUESTION ? -1 : 1);
    const embedder = { id: 'new', dimensions, embed: (texts) => texts.map(opposite) };
    const after = await testProxy({ ...options, embedder }, upstream);
    expect((await after.ask(chat, 'What causes the tides?')).outcome).toBe('MISS cold');
    expect((await after.ask(chat, QUESTION)).outcome).toBe('HIT exact');
    expect(after.notices.join()).toContain('no vector from the embedder new');
  });
});

describe('usage in a chat stream', () => {
  it('appears only when asked for, with its details, on a miss and on a hit', async () => {
    const proxy = await testProxy();
    const withUsage = { stream: true, extra: { stream_options: { include_usage: true } } };
    const miss = await proxy.ask(chat, QUESTION, { stream: true });
    const silentHit = await proxy.ask(chat, QUESTION, { stream: true });
    const hit = await proxy.ask(chat, QUESTION, withUsage);

    expect(miss.body).not.toContain('usage');
    expect(silentHit.body).not.toContain('usage');
    expect(hit.outcome).toBe('HIT exact');
    expect(hit.events.at(-1)).toMatchObject({
      choices: [],
      usage: { total_tokens: 80, completion_tokens_details: { reasoning_tokens: 2 } },
    });
  });

  it('is not asked for when the operator says so', async () => {
    const proxy = await testProxy({ requestStreamUsage: false });
    await proxy.ask(chat, QUESTION, { stream: true });
    expect(proxy.upstream.calls[0].body).not.toHaveProperty('stream_options');
  });
});
