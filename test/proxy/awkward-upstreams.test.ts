import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { APIS, chat } from '../support/apis.js';
import { mockUpstream, temporaryFolder, testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { spell } from '../support/wire-formats.js';

const QUESTION = 'How do I make lentil soup?';
const TEXT = 'Simmer for an hour.';
const streaming = (text) => ({
  raw: (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(text),
});
const onSqlite = () => testProxy({ store: join(temporaryFolder(), 'cache.db') });

describe.each(APIS)('$name', (api) => {
  it('breaks a stream visibly even when it is not cached', async () => {
    const proxy = await testProxy();
    proxy.upstream.next({ breaks: 'end' });
    const reply = await proxy.ask(api, QUESTION, { stream: true, key: null });
    expect(reply).toMatchObject({ outcome: 'BYPASS no_credential', broken: true });
  });

  it('takes a last event without its blank line, and passes on no half of one', async () => {
    const proxy = await testProxy();
    const { frames } = spell(api.name, { text: TEXT }, {});
    proxy.upstream.next(streaming(frames[0] + frames[1].slice(0, -5)), streaming(frames.join('').trimEnd()));
    expect((await proxy.ask(api, QUESTION, { stream: true })).events).toHaveLength(2);
    expect(await proxy.ask(api, QUESTION, { stream: true })).toMatchObject({ text: TEXT, broken: false });
    expect((await proxy.ask(api, QUESTION)).outcome).toBe('HIT exact');
  });
});

describe('chat streams', () => {
  const { frames } = spell('chat', { text: TEXT }, {});

  it('end cleanly without [DONE] once the answer is whole, but are not stored', async () => {
    const proxy = await testProxy();
    proxy.upstream.next(streaming(frames.slice(0, -1).join('')));
    expect(await proxy.ask(chat, QUESTION, { stream: true })).toMatchObject({ text: TEXT, broken: false });
    expect((await proxy.ask(chat, QUESTION)).outcome).toBe('MISS cold');
  });

  it("are stored although Azure's filter restates its findings", async () => {
    const proxy = await testProxy();
    const filtered = frames.map((frame, at) =>
      frame.replace('"index":0', `"index":0,"content_filter_offsets":{"end_offset":${at}}`),
    );
    proxy.upstream.next(streaming(filtered.join('')));
    await proxy.ask(chat, QUESTION, { stream: true });
    expect(await proxy.ask(chat, QUESTION)).toMatchObject({ outcome: 'HIT exact', text: TEXT });
  });

  it('are asked for their usage only on the upstreams that take it', async () => {
    const fussy = await mockUpstream();
    const proxy = await testProxy({
      upstreams: [{ models: ['old'], url: `${fussy.url}/v1`, requestStreamUsage: false }],
    });
    for (const model of ['old', 'new']) await proxy.ask(chat, QUESTION, { stream: true, extra: { model } });
    expect([fussy, proxy.upstream].map(({ calls }) => 'stream_options' in calls[0].body)).toEqual([false, true]);
  });
});

describe('a slow call', () => {
  async function behindSlowCall(options) {
    const proxy = await onSqlite();
    const slow = latch();
    proxy.upstream.next({ before: slow.promise });
    const first = proxy.ask(chat, QUESTION, options).catch(() => {});
    await vi.waitFor(() => expect(proxy.upstream.calls).toHaveLength(1), 10_000);
    return { proxy, finish: () => Promise.resolve(slow.open()).then(() => first) };
  }

  it('does not hold up a request that cannot share it', async () => {
    const { proxy } = await behindSlowCall({ limit: 500 });
    expect((await proxy.ask(chat, QUESTION, { limit: 400 })).outcome).toBe('MISS cold');
  });

  it('does not undo a refresh that overtook it', async () => {
    const { proxy, finish } = await behindSlowCall();
    const fresh = await proxy.ask(chat, QUESTION, { headers: { 'cache-control': 'no-cache' } });
    await finish();
    expect(await proxy.ask(chat, QUESTION)).toMatchObject({ outcome: 'HIT exact', text: fresh.text });
  });

  it('does not capture the retry of a leader that gave up', async () => {
    const leader = new AbortController();
    const { proxy } = await behindSlowCall({ signal: leader.signal });
    proxy.ask(chat, QUESTION).catch(() => {});
    await vi.waitFor(async () => expect(await proxy.metric('vetocache_coalesced_total')).toBe(1), 10_000);
    leader.abort();
    const retry = () => proxy.ask(chat, QUESTION, { signal: AbortSignal.timeout(1000) });
    expect((await vi.waitFor(retry, 20_000)).text).toBe(`answer 2 to: ${QUESTION}`);
  });
});
