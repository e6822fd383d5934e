import { once } from 'node:events';
import { request } from 'node:http';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { APIS, chat, messages, readReply } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { spell } from '../support/wire-formats.js';

const QUESTION = 'How do I make lentil soup?';
const REWORDED = 'how do I make lentil soup, please';

describe.each(APIS)('$name', (api) => {
  const send = async (proxy, body, headers) =>
    readReply(
      api,
      await fetch(proxy.url + api.path, {
        method: 'POST',
        headers: { ...api.auth('k'), ...headers },
        body,
        duplex: 'half',
      }),
    );
  const jsonOf = (prompt, options = {}) => JSON.stringify(api.body(prompt, options));

  it.each([
    ['{"model":', 'not valid JSON'],
    ['', 'not valid JSON'],
    [Buffer.from('{"model":"caf\xe9"}', 'latin1'), 'not valid JSON'],
    ['[]', 'must be a JSON object'],
  ])('answers the body %s with a 400 in its own shape', async (body, message) => {
    const proxy = await testProxy();
    const { status, json } = await send(proxy, body);
    expect(status).toBe(400);
    expect(json.error).toMatchObject({ type: 'invalid_request_error', message: expect.stringContaining(message) });
    expect(json.type).toBe(api === messages ? 'error' : undefined);
    expect(proxy.upstream.calls).toEqual([]);
  });

  it('answers 413 to a body over the limit, however it is sent', async () => {
    const proxy = await testProxy({ maxBodyBytes: 10_000 });
    const body = jsonOf('x'.repeat(5_000_000));
    for (const [sent, headers] of [
      [body],
      [new Blob([body]).stream()],
      [gzipSync(body), { 'content-encoding': 'gzip' }],
    ]) {
      const { status, json } = await send(proxy, sent, headers);
      expect([status, json.error.message]).toEqual([413, expect.stringContaining('10000 bytes')]);
    }
    expect((await proxy.ask(api, QUESTION)).status).toBe(200);
  });

  it('reads compressed requests and replies', async () => {
    const proxy = await testProxy();
    const { json } = spell(api.name, { text: 'Simmer.' }, {});
    const raw = (response) =>
      response
        .writeHead(200, { 'content-type': 'application/json', 'content-encoding': 'gzip' })
        .end(gzipSync(JSON.stringify(json)));
    proxy.upstream.next({ raw });

    const miss = await send(proxy, brotliCompressSync(jsonOf(QUESTION)), { 'content-encoding': 'br' });
    expect([miss.text, proxy.upstream.calls[0].prompt]).toEqual(['Simmer.', QUESTION]);
    expect(await send(proxy, jsonOf(QUESTION))).toMatchObject({ outcome: 'HIT exact', text: 'Simmer.' });
    expect((await send(proxy, 'plain', { 'content-encoding': 'gzip' })).status).toBe(400);
    expect((await send(proxy, 'plain', { 'content-encoding': 'lzma' })).status).toBe(415);
  });

  it.each([
    ['nested too deeply', `${'['.repeat(20_000)}${']'.repeat(20_000)}`],
    ['with a number too large to read exactly', '12345678901234567891'],
  ])('leaves a request %s to upstream, byte for byte', async (_kind, value) => {
    const proxy = await testProxy();
    const body = `${jsonOf(QUESTION).slice(0, -1)}, "stream": true, "odd": ${value}}`;
    expect(await send(proxy, body)).toMatchObject({ status: 200, outcome: 'BYPASS unsupported' });
    expect(proxy.upstream.calls[0].bytes.toString()).toBe(body);
  });

  it('caches a request with a very large history, but not one with a very large prompt', async () => {
    const proxy = await testProxy();
    const endingIn = (last) => ({ history: ['Read this.', `${'x'.repeat(4_000_000)}${last}`], stream: true });
    await proxy.ask(api, QUESTION, endingIn('a'));
    expect((await proxy.ask(api, REWORDED, endingIn('a'))).outcome).toBe('HIT semantic');
    expect((await proxy.ask(api, QUESTION, endingIn('b'))).outcome).toBe('MISS cold');
    expect(await proxy.ask(api, 'x'.repeat(4_000_000))).toMatchObject({ status: 200, outcome: 'BYPASS too_large' });
  });

  it.each([
    [{ maxEntryBytes: 1000 }, false],
    [{ maxStreamBytes: 5000 }, false],
    [{ maxStreamBytes: 100_000 }, true],
  ])('delivers an answer over %j whole, without storing it (stream=%s)', async (limits, stream) => {
    const proxy = await testProxy(limits);
    const text = 'lentil '.repeat(stream ? 2000 : 40_000);
    proxy.upstream.next({ text });
    expect(await proxy.ask(api, QUESTION, { stream })).toMatchObject({ text, broken: false });
    expect((await proxy.ask(api, QUESTION)).outcome).toBe('MISS cold');
  });

  it.each([{ maxConcurrentRequests: 1 }, { maxBodyBytes: 1000, maxBufferedBytes: 1000 }])(
    'refuses at once past %j, and then recovers',
    async (limits) => {
      const proxy = await testProxy(limits);
      const held = latch();
      const long = { system: 'x'.repeat(600) };
      proxy.upstream.next({ before: held.promise });
      const first = proxy.ask(api, QUESTION, long);
      await vi.waitFor(() => expect(proxy.upstream.calls).toHaveLength(1), 10_000);
      const refused = await proxy.ask(api, QUESTION, long);
      expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);

      held.open();
      await first;
      expect((await proxy.ask(api, QUESTION, long)).outcome).toBe('HIT exact');
    },
  );
});

it('cuts off a follower that stops reading, and finishes the stream for the others', async () => {
  const proxy = await testProxy({ maxStreamBytes: 2 ** 20 });
  const start = latch();
  const { frames } = spell('chat', { text: 'x' }, {});
  const large = frames[1].replace('"x"', JSON.stringify('x'.repeat(50_000)));
  const raw = async (response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(frames[0]);
    await start.promise;
    for (let sent = 0; sent < 800; sent++) if (!response.write(large)) await once(response, 'drain');
    response.end(frames.slice(2).join(''));
  };
  proxy.upstream.next({ raw });
  const leader = await proxy.post(chat, QUESTION, { stream: true });
  const asking = request(proxy.url + chat.path, { method: 'POST', headers: chat.auth('sk-test') });
  const [stalled] = await once(asking.end(JSON.stringify({ ...chat.body(QUESTION, {}), stream: true })), 'response');
  start.open();

  expect(stalled.headers['x-cache']).toBe('COALESCED');
  expect((await readReply(chat, leader)).text).toHaveLength(800 * 50_000);
  await expect(stalled.toArray()).rejects.toThrow('aborted');
});
