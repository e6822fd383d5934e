import OpenAI from 'openai';
import { describe, expect, it, vi } from 'vitest';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { embeddingOf } from '../support/wire-formats.js';

async function embedder(options) {
  const proxy = await testProxy(options);
  const client = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'sk-test', maxRetries: 0 });
  const embed = async (input, fields) => {
    const { data, response } = await client.embeddings.create({ model: 'small', input, ...fields }).withResponse();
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

  it('leaves an input that upstream would reject to upstream', async () => {
    const { embed } = await embedder();
    expect((await embed(['a', ''])).status).toBe('BYPASS');
  });
});
