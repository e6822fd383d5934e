import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { APIS, chat, messages, readReply } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { spell } from '../support/wire-formats.js';

const QUESTION = 'How do I make lentil soup?';
const REFUND = { toolCalls: [{ name: 'refund', args: { order: 7 } }] };
const USAGE = { prompt_tokens: 3, completion_tokens: 2, total_tokens: 5 };

/** A leader and a follower, which joins before upstream answers. */
async function pair(proxy, api, options, reply = {}) {
  const held = latch();
  proxy.upstream.next({ ...reply, before: held.promise });
  const leader = proxy.ask(api, QUESTION, options);
  await vi.waitFor(() => expect(proxy.upstream.calls).toHaveLength(1), 10_000);
  const follower = proxy.ask(api, QUESTION, options);
  await vi.waitFor(async () => expect(await proxy.metric('vetocache_coalesced_total')).toBe(1), 10_000);
  held.open();
  return Promise.all([leader, follower]);
}

const chatStream = (...chunks) => ({
  raw: (response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`${chunks.map((chunk) => `data: ${JSON.stringify({ id: 'a', ...chunk })}\n\n`).join('')}data: [DONE]\n\n`),
});

describe.each([false, true])('with stream=%s', (stream) => {
  it.each([chat, messages])('each caller of $name has an id of its own', async (api) => {
    const proxy = await testProxy();
    const replies = [
      ...(await pair(proxy, api, { stream })),
      await proxy.ask(api, QUESTION, { stream }),
      await proxy.ask(api, QUESTION, { stream }),
    ];
    const heads = replies.map(({ json, events = [json] }) =>
      events.map((event) => event.message ?? event).filter(({ id }) => id),
    );
    const ids = heads.flatMap((own) => [...new Set(own.map(({ id }) => id))]);
    expect([ids.length, new Set(ids).size, new Set(replies.map(({ text }) => text)).size]).toEqual([4, 4, 1]);
    if (api === chat) expect(heads.map(([{ created }]) => created > 1_700_000_000)).toEqual([false, true, true, true]);
  });

  it.each(APIS)('a follower on $name makes its own call for a tool that was not offered', async (api) => {
    for (const tools of [undefined, ['find']]) {
      const proxy = await testProxy({ tools: { find: 'read' } });
      const [leader, follower] = await pair(proxy, api, { stream, tools }, REFUND);
      expect([leader.body.includes('refund'), follower.body.includes('refund')]).toEqual([true, false]);
      expect(follower).toMatchObject({ outcome: 'BYPASS side_effect', text: expect.stringMatching(/^answer 2/) });
    }
  });
});

describe.each(APIS)('a follower of a stream on $name', (api) => {
  async function joinedAfter(text, isSent) {
    const proxy = await testProxy();
    const held = latch();
    const { frames } = spell(api.name, { text, ...REFUND }, {});
    const cut = frames.findIndex(isSent) + 1;
    const raw = async (response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write(frames.slice(0, cut).join(''));
      await held.promise;
      response.end(frames.slice(cut).join(''));
    };
    proxy.upstream.next({ raw });
    const leader = await proxy.post(api, QUESTION, { stream: true });
    const follower = await proxy.post(api, QUESTION, { stream: true });
    held.open();
    await readReply(api, leader);
    return readReply(api, follower);
  }

  it('gets its own call although its headers have gone', async () => {
    const reply = await joinedAfter('', () => true);
    expect([reply.text, reply.broken, reply.body.includes('refund')]).toEqual([
      expect.stringMatching(/^answer 2/),
      false,
      false,
    ]);
  });

  it('gets an error, and not the call, once it has had text', async () => {
    const reply = await joinedAfter('Sure', (frame) => frame.includes('Sure'));
    expect([reply.text, reply.broken, reply.body.includes('refund')]).toEqual(['Sure', true, false]);
  });
});

describe('a chat stream', () => {
  const said = (content, more) => ({ choices: [{ index: 0, delta: { content }, ...more }] });
  const stop = { finish_reason: 'stop' };

  it('is stored by its deltas, whatever it restates, and serves a rewording despite empty reasoning', async () => {
    const proxy = await testProxy();
    const chunk = (content, whole, more) =>
      said(content, { delta: { content, reasoning_details: [] }, message: { content: whole }, ...more });
    proxy.upstream.next(chatStream(chunk('Boil', 'Boil'), chunk(' them', 'Boil them', stop)));
    await proxy.ask(chat, QUESTION, { stream: true });
    expect(await proxy.ask(chat, 'how do I make lentil soup, please')).toMatchObject({
      outcome: 'HIT semantic',
      text: 'Boil them',
    });
  });

  it.each([
    [true, [{ ...said('Boil', stop), usage: USAGE }]],
    [false, [said('Boil', stop), { choices: [], usage: USAGE }]],
  ])('keeps usage that came unasked (requestStreamUsage=%s)', async (requestStreamUsage, chunks) => {
    const proxy = await testProxy({ requestStreamUsage });
    proxy.upstream.next(chatStream(...chunks));
    for (const outcome of ['MISS cold', 'HIT exact']) {
      const reply = await proxy.ask(chat, QUESTION, { stream: true });
      expect([reply.outcome, reply.events.at(-1).usage, reply.body.includes('vetocache')]).toEqual([
        outcome,
        USAGE,
        false,
      ]);
    }
    expect((await proxy.ask(chat, QUESTION)).body).not.toContain('vetocache');
  });

  it('reaches a server that rejects stream_options, and passes any other 400 on', async () => {
    const proxy = await testProxy();
    const refusal = (message) => ({ status: 400, json: { error: { message } } });
    proxy.upstream.next(refusal('too long'));
    expect((await proxy.ask(chat, QUESTION, { stream: true })).json.error.message).toBe('too long');
    proxy.upstream.respond = ({ body }) => body.stream_options && refusal('unknown field stream_options');
    for (const prompt of [QUESTION, 'What is a lentil?'])
      expect((await proxy.ask(chat, prompt, { stream: true })).status).toBe(200);
    expect(proxy.upstream.calls.map(({ body }) => 'stream_options' in body)).toEqual([true, true, false, false]);
  });
});

it('cuts off a client that stops reading a large hit', async () => {
  const proxy = await testProxy({ maxEntryBytes: 2 ** 25, maxStreamBytes: 2 ** 25 });
  const text = 'x'.repeat(2 ** 24);
  proxy.upstream.next({ text });
  await proxy.ask(chat, QUESTION);
  expect((await proxy.ask(chat, QUESTION)).text).toHaveLength(text.length);

  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  const asking = request(proxy.url + chat.path, { method: 'POST', headers: chat.auth('sk-test') });
  const [stalled] = await once(asking.end(JSON.stringify(chat.body(QUESTION, {}))), 'response');
  const [cutOff] = timers.mock.calls.findLast(([, delay]) => delay === 60_000);
  cutOff();
  expect(stalled.headers['x-cache']).toBe('HIT');
  await expect(stalled.toArray()).rejects.toThrow('aborted');
});

it('delivers, without storing, a reply that the buffer limit has no room for', async () => {
  const proxy = await testProxy({ maxBodyBytes: 1000, maxBufferedBytes: 2 ** 20 });
  const text = 'x'.repeat(1_500_000);
  proxy.upstream.next({ text });
  expect((await proxy.ask(chat, QUESTION)).text).toHaveLength(text.length);
  expect((await proxy.ask(chat, QUESTION)).outcome).toBe('MISS cold');
});
