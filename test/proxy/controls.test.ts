import { afterEach, describe, expect, it, vi } from 'vitest';
import { APIS, chat, messages, responses } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';

const QUESTION = 'How do I make lentil soup?';
const REWORDED = 'how do I make lentil soup, please';

afterEach(() => vi.useRealTimers());

describe.each(APIS)('request controls on $name', (api) => {
  const asker = (proxy) => (headers) => proxy.ask(api, QUESTION, { headers });

  it('no-cache asks upstream, and its answer replaces the stored one', async () => {
    const ask = asker(await testProxy());
    await ask();
    expect((await ask({ 'cache-control': 'No-Cache' })).outcome).toBe('BYPASS no_cache');
    expect(await ask()).toMatchObject({ outcome: 'HIT exact', text: `answer 2 to: ${QUESTION}` });
  });

  it.each([{ 'cache-control': 'no-store' }, { 'x-cache-ttl': '0' }])('%j stores nothing', async (headers) => {
    const ask = asker(await testProxy());
    await ask(headers);
    expect((await ask()).outcome).toBe('MISS cold');
  });

  it('max-age refuses an older entry', async () => {
    const ask = asker(await testProxy());
    vi.useFakeTimers({ toFake: ['Date'] });
    await ask();
    vi.setSystemTime(Date.now() + 30_000);
    expect((await ask({ 'cache-control': 'max-age=31' })).outcome).toBe('HIT exact');
    expect((await ask({ 'cache-control': 'private, max-age=10' })).outcome).toBe('MISS too_old');
  });

  it.each([
    ['10', 10],
    ['99999', 60],
  ])("X-Cache-TTL %s, under the operator's 60, lasts %i s", async (ttl, seconds) => {
    const ask = asker(await testProxy({ ttl: 60 }));
    vi.useFakeTimers({ toFake: ['Date'] });
    await ask({ 'x-cache-ttl': ttl });
    vi.setSystemTime(Date.now() + seconds * 1000 - 1);
    expect((await ask()).outcome).toBe('HIT exact');
    vi.setSystemTime(Date.now() + 1);
    expect((await ask()).outcome).toBe('MISS expired');
  });

  it('tags an entry for invalidation, and keeps its controls from upstream', async () => {
    const proxy = await testProxy();
    const tag = Buffer.from('café').toString('latin1');
    await asker(proxy)({ 'x-cache-tags': `recipes, ${tag},`, 'x-cache-namespace': 'kitchen' });
    expect(Object.keys(proxy.upstream.calls[0].headers).join()).not.toContain('x-cache');
    expect(await proxy.context.service.entries.invalidate({ tag: 'café', namespace: 'kitchen' })).toBe(1);
  });

  it.each([{ 'x-cache-ttl': '1h' }, { 'x-cache-ttl': '-5' }, { 'cache-control': 'max-age=soon' }])(
    'refuses %j',
    async (headers) => {
      const reply = await asker(await testProxy())(headers);
      expect(reply.status).toBe(400);
      expect(reply.json.error.message).toContain('whole number of seconds');
    },
  );
});

describe.each(APIS)('who shares answers on $name', (api) => {
  const second = async (options, first, then = first) => {
    const proxy = await testProxy(options);
    await proxy.ask(api, QUESTION, first);
    return (await proxy.ask(api, QUESTION, then)).outcome;
  };

  it('nobody, without a credential, unless the operator names a tenant', async () => {
    expect(await second({}, { key: null })).toBe('BYPASS no_credential');
    expect(await second({}, { key: null, headers: { authorization: 'Bearer ' } })).toBe('BYPASS no_credential');
    expect(await second({ principal: 'home' }, { key: null })).toBe('HIT exact');
    expect(await second({ principal: 'home' }, { key: 'home' }, { key: null })).toBe('MISS cold');
  });

  it('end users, only if the operator shares them', async () => {
    expect(await second({ endUser: { shared: true } }, { user: 'ann' }, { user: 'bob' })).toBe('HIT exact');
    const named = (name) => ({ headers: { 'x-user': name } });
    expect(await second({ endUser: { header: 'X-User' } }, named('ann'), named('bob'))).toBe('MISS cold');
    expect(await second({ endUser: { header: 'X-User', required: true } }, named('ann'))).toBe('HIT exact');
    expect(await second({ endUser: { required: true } }, {})).toBe('BYPASS no_end_user');
  });

  it('requests that differ in an ignored header, unless it is in scopeHeaders', async () => {
    const region = (name) => ({ headers: { 'x-region': name } });
    expect(await second({ ignoreHeaders: ['X-Reg*'] }, region('eu'), region('us'))).toBe('HIT exact');
    expect(await second({ ignoreHeaders: ['X-Reg*'], scopeHeaders: ['X-Region'] }, region('eu'), region('us'))).toBe(
      'MISS cold',
    );
  });
});

describe('requests that the cache stays out of', () => {
  const turn = (part) => [{ role: 'user', content: [part] }];
  it.each(
    [
      [chat, { store: true }, 'server_state'],
      [chat, { web_search_options: {} }, 'hosted_tool'],
      [
        chat,
        { messages: turn({ type: 'image_url', image_url: { url: 'https://example.com/a.png' } }) },
        'server_state',
      ],
      [chat, { messages: turn({ type: 'video_url', video_url: { url: 'https://example.com/a' } }) }, 'server_state'],
      [chat, { data_sources: [{ type: 'azure_search' }] }, 'hosted_tool'],
      [chat, { messages: 'hello' }, 'unsupported'],
      [responses, { previous_response_id: 'resp_1' }, 'server_state'],
      [responses, { conversation: 'conv_1' }, 'server_state'],
      [responses, { background: true }, 'server_state'],
      [responses, { input: [{ id: 'msg_1' }] }, 'server_state'],
      [responses, { tools: [{ type: 'web_search' }] }, 'hosted_tool'],
      [messages, { container: 'c_1' }, 'server_state'],
      [messages, { messages: turn({ type: 'document', source: { type: 'file', file_id: 'f' } }) }, 'server_state'],
      [messages, { tools: [{ type: 'web_search_20250305', name: 'web_search' }] }, 'hosted_tool'],
      [messages, { max_tokens: 0 }, 'unsupported'],
    ].map(([api, extra, reason]) => ({ api, extra, reason })),
  )('$api.name with $extra', async ({ api, extra, reason }) => {
    const proxy = await testProxy();
    await proxy.ask(api, QUESTION, { extra });
    expect(await proxy.ask(api, QUESTION, { extra })).toMatchObject({ status: 200, outcome: `BYPASS ${reason}` });
    expect(proxy.upstream.calls.map(({ body }) => body)).toMatchObject([extra, extra]);
  });
});

describe.each(APIS)('signed reasoning on $name', (api) => {
  it.each([false, true])('is replayed whole, and only on an exact repeat (stored from stream=%s)', async (stream) => {
    const proxy = await testProxy();
    const thinking = { text: 'Lentils… 🥣 "first"\nthen salt', signature: 'c2ln+/==' };
    proxy.upstream.next({ thinking });
    await proxy.ask(api, QUESTION, { stream });
    const [whole, streamed] = [await proxy.ask(api, QUESTION), await proxy.ask(api, QUESTION, { stream: true })];

    expect([whole.outcome, streamed.outcome]).toEqual(['HIT exact', 'HIT exact']);
    for (const { body } of [whole, streamed]) {
      expect(body).toContain(JSON.stringify(thinking.signature));
      if (api === messages) expect(body).toContain(JSON.stringify(thinking.text));
    }
    expect((await proxy.ask(api, REWORDED)).outcome).toBe('MISS cold');
  });
});

describe('a Response that the provider stores', () => {
  const stored = { extra: { store: undefined } };

  it('serves exact repeats only, unless the operator opts in', async () => {
    for (const [rewordStoredResponses, outcome] of [
      [false, 'MISS cold'],
      [true, 'HIT semantic'],
    ]) {
      const proxy = await testProxy({ rewordStoredResponses });
      await proxy.ask(responses, QUESTION, stored);
      expect(await proxy.ask(responses, QUESTION, stored)).toMatchObject({
        outcome: 'HIT exact',
        json: { id: 'resp_1' },
      });
      expect((await proxy.ask(responses, REWORDED, stored)).outcome).toBe(outcome);
    }
  });

  it('is never answered by one that it did not store', async () => {
    const proxy = await testProxy();
    await proxy.ask(responses, QUESTION);
    expect((await proxy.ask(responses, QUESTION, stored)).outcome).toBe('MISS cold');
  });

  it("echoes the present caller's metadata", async () => {
    const proxy = await testProxy();
    await proxy.ask(responses, QUESTION, { extra: { metadata: { ticket: '1' } } });
    const hit = await proxy.ask(responses, QUESTION, { extra: { metadata: { trace: '2' } } });
    expect([hit.outcome, hit.json.metadata]).toEqual(['HIT exact', { trace: '2' }]);
  });
});
