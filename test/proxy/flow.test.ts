import { describe, expect, it, vi } from 'vitest';
import { APIS, readReply } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const QUESTION = 'How do I reverse a list in Python?';
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

describe.each(APIS)('$name', (api) => {
  it.each([
    [false, false],
    [false, true],
    [true, false],
    [true, true],
  ])('stores with stream=%s, and serves the entry with stream=%s', async (first, second) => {
    const proxy = await testProxy();
    const miss = await proxy.ask(api, QUESTION, { stream: first });
    const hit = await proxy.ask(api, QUESTION, { stream: second });

    expect(miss).toMatchObject({ status: 200, outcome: 'MISS cold', text: `answer 1 to: ${QUESTION}` });
    expect(hit).toMatchObject({ status: 200, outcome: 'HIT exact', text: miss.text, broken: false });
    expect(hit.headers.get('content-type')).toContain(second ? 'text/event-stream' : 'application/json');
    expect(hit.headers.get('age')).toMatch(/^\d+$/);
    expect(hit.headers.get('x-cache-similarity')).toBe('1.0000');
    expect(hit.headers.get('x-cache-id')).not.toBe(miss.headers.get('x-cache-id'));
    expect(proxy.upstream.calls).toHaveLength(1);
  });

  it.each([
    [true, 1],
    [false, 50],
  ])('with singleFlight=%s, 50 simultaneous requests make %i upstream calls', async (singleFlight, calls) => {
    const proxy = await testProxy({ singleFlight });
    const held = latch();
    proxy.upstream.respond = () => ({ before: held.promise });
    const pending = times(50, (at) => proxy.ask(api, QUESTION, { stream: at % 2 === 1 }));
    await vi.waitFor(
      async () => expect(await proxy.metric('vetocache_lookup_duration_seconds_count')).toBe(50),
      10_000,
    );
    held.open();
    const replies = await Promise.all(pending);

    expect(proxy.upstream.calls).toHaveLength(calls);
    expect(new Set(replies.map(({ text }) => text)).size).toBe(calls);
    expect(replies.filter(({ outcome }) => outcome === 'COALESCED in_flight')).toHaveLength(50 - calls);
    expect(await proxy.metric('vetocache_coalesced_total')).toBe(50 - calls);
  });

  it('passes a stream on as it comes, to its leader and to a follower', async () => {
    const proxy = await testProxy();
    const rest = latch();
    proxy.upstream.next({ midway: rest.promise });
    const leader = await proxy.post(api, QUESTION, { stream: true });
    const follower = await proxy.post(api, QUESTION, { stream: true });
    for (const response of [leader, follower]) {
      const { value } = await response.clone().body.getReader().read();
      expect(Buffer.from(value).toString()).toContain('data: ');
    }
    rest.open();

    expect(await readReply(api, leader)).toMatchObject({ outcome: 'MISS cold', text: `answer 1 to: ${QUESTION}` });
    expect(await readReply(api, follower)).toMatchObject({
      outcome: 'COALESCED in_flight',
      text: `answer 1 to: ${QUESTION}`,
    });
  });

  it('finishes a call for its followers when the leader hangs up', async () => {
    const proxy = await testProxy();
    const rest = latch();
    proxy.upstream.next({ midway: rest.promise });
    const leader = await proxy.post(api, QUESTION, { stream: true });
    const follower = await proxy.post(api, QUESTION, { stream: true });
    await leader.body.cancel();
    await proxy.health();
    rest.open();

    expect((await readReply(api, follower)).text).toBe(`answer 1 to: ${QUESTION}`);
    expect((await proxy.ask(api, QUESTION)).outcome).toBe('HIT exact');
  });

  it('ends a call that nobody waits for, and stores none of it', async () => {
    const proxy = await testProxy();
    proxy.upstream.next({ midway: latch().promise });
    await (await proxy.post(api, QUESTION, { stream: true })).body.cancel();

    await vi.waitFor(() => expect(proxy.upstream.calls[0].aborted).toBe(true), 10_000);
    expect(await proxy.ask(api, QUESTION)).toMatchObject({ outcome: 'MISS cold', text: `answer 2 to: ${QUESTION}` });
  });

  it.each(['end', 'destroy'])('breaks visibly, and stores nothing, when a stream breaks by %s', async (breaks) => {
    const proxy = await testProxy();
    const rest = latch();
    proxy.upstream.next({ midway: rest.promise, breaks });
    const leader = proxy.ask(api, QUESTION, { stream: true });
    await vi.waitFor(() => expect(proxy.upstream.calls).toHaveLength(1), 10_000);
    const follower = proxy.ask(api, QUESTION);
    await vi.waitFor(async () => expect(await proxy.metric('vetocache_coalesced_total')).toBe(1), 10_000);
    rest.open();

    expect((await leader).broken).toBe(true);
    expect((await leader).events.at(-1).error.message).toContain('the upstream');
    expect((await follower).status).toBe(502);
    expect((await proxy.ask(api, QUESTION)).outcome).toBe('MISS cold');
  });

  it('neither shares nor stores the calls of an undeclared tool', async () => {
    const proxy = await testProxy();
    const held = latch();
    proxy.upstream.respond = () => ({ before: held.promise, toolCalls: [{ name: 'refund', args: { order: 7 } }] });
    const pending = times(2, () => proxy.ask(api, 'Refund order 7', { tools: ['refund'] }));
    await vi.waitFor(() => expect(proxy.upstream.calls).toHaveLength(2), 10_000);
    held.open();
    await Promise.all(pending);
    await proxy.ask(api, 'Refund order 7', { tools: ['refund'] });

    expect(proxy.upstream.calls).toHaveLength(3);
  });
});
