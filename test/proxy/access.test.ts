import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { proxyOptions } from '../../src/proxy/options.js';
import { APIS, chat, messages, responses } from '../support/apis.js';
import { temporaryFolder, testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const QUESTION = 'How do I make lentil soup?';
const REJECTION = { status: 401, json: { error: { message: 'bad key' } } };
const embeddings = { ...chat, path: '/v1/embeddings', body: (input) => ({ model: 'small', input }) };
const outcome = async (proxy, api, options) => (await proxy.ask(api, QUESTION, options)).outcome;
const send = (proxy, method, path, body) =>
  fetch(proxy.url + path, {
    method,
    headers: { ...chat.auth('sk-test'), 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });

function skipMinutes(minutes) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + minutes * 60_000, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}

async function twoWorkers(options) {
  const store = join(temporaryFolder(), 'cache.db');
  const first = await testProxy({ store, ...options });
  return [first, await testProxy({ store, ...options }, first.upstream)];
}

describe('forwarded headers', () => {
  it.each([
    ['x-portkey-provider', 'openai', 'MISS cold'],
    ['x-forwarded-user', 'ann', 'MISS cold'],
    ['cookie', 'session=ann', 'MISS cold'],
    ['cookie', 'AWSALB=1; _ga=2', 'HIT exact'],
    ...['traceparent', 'x-request-id', 'x-title', 'x-stainless-os', 'referer', 'x-forwarded-for', 'cf-ray'].map(
      (name) => [name, '1', 'HIT exact'],
    ),
  ])('%s: %s makes a repeat a %s', async (name, value, expected) => {
    const proxy = await testProxy();
    await outcome(proxy, chat);
    const headers = { [name]: value };
    expect([await outcome(proxy, chat, { headers }), await outcome(proxy, chat, { headers })]).toEqual([
      expected,
      'HIT exact',
    ]);
  });

  it('are named by the scope splits', async () => {
    const proxy = await testProxy();
    for (const name of ['a', 'b']) await outcome(proxy, chat, { headers: { 'x-portkey-provider': name } });
    await vi.waitFor(() =>
      expect(proxy.context.service.journal.splits.list()).toMatchObject([{ field: 'headers.x-portkey-provider' }]),
    );
  });

  it('cannot be ignored where they choose the account', async () => {
    expect(() => proxyOptions.parse({ ignoreHeaders: ['Authorization'] })).toThrow('always keyed');
    const proxy = await testProxy({ ignoreHeaders: ['*'] });
    await outcome(proxy, chat);
    expect(await outcome(proxy, chat, { key: 'sk-other' })).toBe('MISS cold');
  });

  it.each(APIS)("are joined by a gateway's routing tags on $name", async (api) => {
    const proxy = await testProxy({ endUser: { shared: true } });
    const tagged = (tag, trace) => outcome(proxy, api, { extra: { metadata: { tags: [tag], trace } } });
    expect([await tagged('free', '1'), await tagged('paid', '2'), await tagged('free', '3')]).toEqual([
      'MISS cold',
      'MISS cold',
      'HIT exact',
    ]);
  });
});

describe.each([chat, messages, embeddings])('a key on $path', (api) => {
  it('gets no hit after a 401, until upstream accepts it again', async () => {
    const proxy = await testProxy();
    for (const key of ['sk-test', 'sk-other']) await outcome(proxy, api, { key });
    proxy.upstream.next(REJECTION, REJECTION);
    await proxy.ask(api, 'What is a lentil?');
    expect(await proxy.ask(api, QUESTION)).toMatchObject({ status: 401, outcome: 'BYPASS credential_rejected' });
    expect(await outcome(proxy, api, { key: 'sk-other' })).toBe('HIT exact');
    await send(proxy, 'GET', '/v1/models');
    expect([await outcome(proxy, api), await outcome(proxy, api)]).toEqual(['BYPASS credential_rejected', 'HIT exact']);
    expect(proxy.upstream.checks).toEqual([]);
  });

  it.each([
    [{ status: 401 }, 'BYPASS credential_rejected'],
    [{ status: 404 }, 'HIT exact'],
    [latch().promise, 'HIT exact'],
  ])('is checked once after five minutes (case %#)', async (verdict, expected) => {
    const proxy = await testProxy();
    await outcome(proxy, api);
    skipMinutes(6);
    proxy.upstream.respond = () => REJECTION;
    proxy.upstream.respondToCheck = () => verdict;
    const outcomes = [...(await Promise.all([1, 2, 3].map(() => outcome(proxy, api)))), await outcome(proxy, api)];
    expect(outcomes).toEqual(Array(4).fill(expected));
    expect(proxy.upstream.checks).toMatchObject([{ method: 'GET', url: '/v1/models', headers: api.auth('sk-test') }]);
  });
});

describe('a rejected key', () => {
  it('is not cleared by a slow answer from before', async () => {
    const proxy = await testProxy();
    const held = latch();
    proxy.upstream.next({ before: held.promise }, REJECTION);
    const slow = outcome(proxy, chat);
    await vi.waitFor(() => expect(proxy.upstream.calls).toHaveLength(1), 10_000);
    await proxy.ask(chat, 'What is a lentil?');
    held.open();
    await slow;
    expect(await outcome(proxy, chat)).toBe('BYPASS credential_rejected');
  });

  it('is known to the other workers, and to the trajectories', async () => {
    const [first, second] = await twoWorkers();
    const goal = { goal: 'Look up user 4471' };
    const replay = async () => (await send(second, 'POST', '/v1/lookup', goal)).json();
    await outcome(second, chat);
    await send(second, 'POST', '/v1/store', { ...goal, steps: [], output: 'Ann' });
    expect(await replay()).toMatchObject({ outcome: 'L1' });
    first.upstream.next(REJECTION);
    await first.ask(chat, 'What is a lentil?');
    await vi.waitFor(
      async () => expect(await replay()).toMatchObject({ output: null, reason: 'credential_rejected' }),
      10_000,
    );
    expect(await outcome(second, chat)).toBe('BYPASS credential_rejected');
  });
});

describe.each([chat, embeddings])('CORS on $path', (api) => {
  const cors = ({ headers: { origin } }) => ({
    headers: origin?.endsWith('.example') ? { 'access-control-allow-origin': origin, vary: 'Origin' } : {},
  });

  it('gives a hit the headers that upstream gives its origin', async () => {
    const proxy = await testProxy();
    Object.assign(proxy.upstream, { respond: cors, respondToCheck: cors });
    const seen = [];
    for (const origin of ['https://a.example', 'https://a.example', 'https://b.example', 'https://c.invalid']) {
      const { headers } = await proxy.ask(api, QUESTION, { headers: { origin } });
      seen.push(`${headers.get('x-cache')} ${headers.get('access-control-allow-origin')}`);
    }
    expect(seen).toEqual(['MISS https://a.example', 'HIT https://a.example', 'HIT https://b.example', 'HIT null']);
  });

  it("does not give a follower the leader's", async () => {
    const proxy = await testProxy();
    const held = latch();
    Object.assign(proxy.upstream, {
      respond: (call) => ({ ...cors(call), before: held.promise }),
      respondToCheck: cors,
    });
    const origins = ['https://a.example', 'https://b.example'];
    const pending = origins.map((origin) => proxy.ask(api, QUESTION, { headers: { origin } }));
    await vi.waitFor(async () => expect(await proxy.metric('vetocache_coalesced_total')).toBe(1), 10_000);
    held.open();
    expect((await Promise.all(pending)).map(({ headers }) => headers.get('access-control-allow-origin'))).toEqual(
      origins,
    );
  });
});

it.each([[undefined], [['find']]])(
  'forgets a Response with the tools %j that is deleted on any worker',
  async (tools) => {
    const [first, second] = await twoWorkers({ tools: { find: 'read' } });
    const stored = { tools, extra: { store: true } };
    const { json } = await first.ask(responses, QUESTION, stored);
    await first.ask(responses, 'What is a lentil?', stored);
    first.upstream.next({ status: 500, json: {} });
    await send(second, 'DELETE', `/v1/responses/${json.id}`);
    expect(await outcome(first, responses, stored)).toBe('HIT exact');

    await send(second, 'DELETE', `/v1/responses/${json.id}`);
    // Reading the ids catches up with the other worker.
    await first.context.service.entries.beginWrite();
    expect(await outcome(first, responses, stored)).toMatch(/^MISS/);
    expect((await first.ask(responses, 'What is a lentil?', stored)).outcome).toBe('HIT exact');
  },
);
