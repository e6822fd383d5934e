import OpenAI from 'openai';
import { describe, expect, it, vi } from 'vitest';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { embeddingOf } from '../support/wire-formats.js';

async function embedder(options) {
  const proxy = await testProxy(options);
  const client = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'sk-test', maxRetries: 0 });
  const embed = async (input, fields, headers) => {
    const { data, response } = await client.embeddings
      .create({ model: 'small', input, ...fields }, { headers })
      .withResponse();
    return {
      ...data,
      status: response.headers.get('x-cache'),
      vectors: data.data.map(({ embedding }) => [...embedding]),
    };
  };
  return { embed, upstream: proxy.upstream, proxy, sent: () => proxy.upstream.calls.map(({ body }) => body.input) };
}

const float32 = (input) => embeddingOf(input).map(Math.fround);

describe('/v1/embeddings', () => {
  it('asks upstream only for what is missing, and answers in the order asked', async () => {
    const { embed, sent } = await embedder();
    await embed('bb');
    const inputs = ['a', 'bb', 'ccc', 'a'];
    const merged = await embed(inputs);

    expect(sent()).toEqual(['bb', ['a', 'ccc']]);
    expect(merged).toMatchObject({ status: 'MISS', vectors: inputs.map(float32), usage: { total_tokens: 7 } });
    expect(merged.data.map(({ index }) => index)).toEqual([0, 1, 2, 3]);
    expect(await embed(['ccc', 'a'])).toMatchObject({
      status: 'HIT',
      vectors: ['ccc', 'a'].map(float32),
      model: 'small',
    });
  });

  it('serves float and base64 from one entry', async () => {
    const { embed } = await embedder();
    await embed('from base64');
    await embed('from float', { encoding_format: 'float' });
    const inputs = ['from base64', 'from float'];
    expect(await embed(inputs)).toMatchObject({ status: 'HIT', vectors: inputs.map(float32) });
    expect((await embed(inputs, { encoding_format: 'float' })).vectors).toEqual([
      float32(inputs[0]),
      embeddingOf(inputs[1]),
    ]);
  });

  it('is exact only, and keyed on model, dimensions, user and the kind of input', async () => {
    const { embed } = await embedder();
    await embed('1,2');
    const others = [
      ['1,2 '],
      [[1, 2]],
      ['1,2', { model: 'large' }],
      ['1,2', { dimensions: 2 }],
      ['1,2', { user: 'ann' }],
    ];
    for (const other of others) expect((await embed(...other)).status).toBe('MISS');
    expect(await embed([[1, 2]])).toMatchObject({ status: 'HIT', vectors: [float32([1, 2])] });
  });

  it('merges a batch of the largest size', async () => {
    const { embed, sent } = await embedder();
    const inputs = Array.from({ length: 2048 }, (_, at) => `${at} ${'word '.repeat(30 + (at % 7))}`);
    await embed(inputs.filter((_, at) => at % 2));
    expect((await embed(inputs)).vectors).toEqual(inputs.map(float32));
    expect(sent().map(({ length }) => length)).toEqual([1024, 1024]);
  });

  it('makes one call for simultaneous requests', async () => {
    const { embed, upstream, proxy } = await embedder();
    const held = latch();
    upstream.next({ before: held.promise });
    const pending = [embed('a'), embed('a', { encoding_format: 'float' })];
    await vi.waitFor(async () => expect(await proxy.metric('vetocache_coalesced_total')).toBe(1), 10_000);
    held.open();
    expect((await Promise.all(pending)).map(({ vectors }) => vectors[0].map(Math.fround))).toEqual([
      float32('a'),
      float32('a'),
    ]);
    expect(upstream.calls).toHaveLength(1);
  });

  it('relays errors, and never merges a reply that does not fit its inputs', async () => {
    const { embed, upstream, sent } = await embedder();
    await embed('a');
    upstream.next({ status: 429, json: { error: { message: 'slow down' } } }, { json: { data: [] } });
    await expect(embed(['a', 'b'])).rejects.toMatchObject({ status: 429, error: { message: 'slow down' } });
    expect((await embed(['a', 'b'])).vectors).toEqual(['a', 'b'].map(float32));
    expect(sent().slice(-2)).toEqual([['b'], ['a', 'b']]);
    expect((await embed('b')).status).toBe('MISS');
  });

  it('caches a request with a field that it does not know as one batch', async () => {
    const { embed, sent } = await embedder();
    const statuses = [];
    for (const inputs of [
      ['a', 'b', 'a'],
      ['a', 'c'],
      ['b', 'a', 'a'],
      ['a', 'b', 'a'],
    ]) {
      statuses.push((await embed(inputs, { late_chunking: true })).status);
    }
    expect(statuses).toEqual(['MISS', 'MISS', 'MISS', 'HIT']);
    expect(sent()).toEqual([
      ['a', 'b', 'a'],
      ['a', 'c'],
      ['b', 'a', 'a'],
    ]);
  });

  it("keeps usage that has only a total, and a row's other fields", async () => {
    const { embed, upstream } = await embedder();
    const data = [{ index: 0, embedding: [1], sparse: { 7: 1 } }];
    upstream.next({ json: { data, usage: { total_tokens: 9 } } });
    for (const status of ['MISS', 'HIT']) {
      expect(await embed('a', { encoding_format: 'float' })).toMatchObject({
        status,
        data,
        usage: { total_tokens: 9 },
      });
    }
  });

  it('stores a shared call for the shortest time that any of its callers asks', async () => {
    const { embed, upstream, proxy } = await embedder();
    const held = latch();
    upstream.next({ before: held.promise });
    const leader = embed('a');
    await vi.waitFor(() => expect(upstream.calls).toHaveLength(1), 10_000);
    const follower = embed('a', {}, { 'x-cache-ttl': '7' });
    await vi.waitFor(async () => expect(await proxy.metric('vetocache_coalesced_total')).toBe(1), 10_000);
    held.open();
    await Promise.all([leader, follower]);
    const { entries } = proxy.context.service;
    const [entry] = (await entries.find({})[Symbol.asyncIterator]().next()).value;
    expect(entry.expiresAt - entry.createdAt).toBe(7000);
  });

  it('streams through what will not be stored, and counts its tokens', async () => {
    const { upstream, proxy } = await embedder();
    const held = latch();
    const raw = async (response) => {
      response.writeHead(200).write('{"data":[');
      await held.promise;
      response.end('],"usage":{"total_tokens":9}}');
    };
    upstream.next({ raw });
    const headers = { authorization: 'Bearer k', 'cache-control': 'no-store' };
    const response = await fetch(`${proxy.url}/v1/embeddings`, { method: 'POST', headers, body: '{"input":"a"}' });
    held.open();
    expect(await response.json()).toEqual({ data: [], usage: { total_tokens: 9 } });
    expect(await proxy.metric('vetocache_tokens_spent_total{direction="input"}')).toBe(9);
  });

  it('answers whole, from upstream, when the buffer limit has no room for a reply or for the hits', async () => {
    const { embed, upstream } = await embedder({ maxBodyBytes: 1000, maxBufferedBytes: 1.5 * 2 ** 20 });
    const embedding = Array(100_000).fill(0.5);
    upstream.respond = ({ body }) => ({ json: { data: body.input.map((_, index) => ({ index, embedding })) } });
    const seen = [];
    for (const inputs of ['ab', 'ab', 'a', 'a', 'ab', 'b', 'ab']) {
      const { status, vectors } = await embed([...inputs], { encoding_format: 'float' });
      expect(vectors.map(({ length }) => length)).toEqual([...inputs].map(() => embedding.length));
      seen.push(status);
    }
    expect(seen).toEqual(['MISS', 'MISS', 'MISS', 'HIT', 'MISS', 'MISS', 'BYPASS']);
  });

  it('leaves an input that upstream would reject to upstream', async () => {
    const { embed } = await embedder();
    expect((await embed(['a', ''])).status).toBe('BYPASS');
  });
});
