import { describe, expect, it, vi } from 'vitest';
import { httpEmbedder } from '../../src/models/http-embedder.js';
import { mockUpstream } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

describe('an OpenAI-compatible embedder', () => {
  it('sends model, key and query string, and puts the vectors in the order of the texts', async () => {
    const server = await mockUpstream();
    const data = [1, 0].map((index) => ({ index, embedding: [index, 2] }));
    server.next({ json: { data } });
    const vectors = await httpEmbedder('small', `${server.url}/v1/?version=2`, 'secret').embed(['a', 'b']);
    expect(vectors).toEqual([
      [0, 2],
      [1, 2],
    ]);
    expect(server.calls).toMatchObject([
      {
        url: '/v1/embeddings?version=2',
        headers: { authorization: 'Bearer secret' },
        body: { model: 'small', input: ['a', 'b'] },
      },
    ]);
  });

  it('sends no key where it has none, and cuts a long text without leaving half a character', async () => {
    const server = await mockUpstream();
    await httpEmbedder('small', server.url, undefined).embed([`a${'😀'.repeat(5000)}`]);
    const [{ headers, body }] = server.calls;
    expect(headers).not.toHaveProperty('authorization');
    expect(body.input[0]).toHaveLength(2000);
    expect(body.input[0].isWellFormed()).toBe(true);
  });

  it.each([
    [{ status: 401, json: { error: 'wrong key: secret' } }, /\/embeddings answered 401$/],
    [{ json: { data: [{ embedding: 'AAAA' }] } }, /embeddings reply/],
    [{ raw: (response) => response.end('<html>') }, /embeddings reply/],
    [{ raw: (response) => response.destroy() }, /cannot reach .*\/embeddings: other side closed/],
  ])('names a failure: %#', async (reply, message) => {
    const server = await mockUpstream();
    server.next(reply);
    const embedding = httpEmbedder('small', server.url, 'secret').embed(['a']);
    await expect(embedding).rejects.toMatchObject({
      code: 'MODEL_UNAVAILABLE',
      message: expect.stringMatching(message),
    });
  });

  it('hangs up when told to', async () => {
    const server = await mockUpstream();
    server.next({ before: latch().promise });
    const abort = new AbortController();
    const embedding = httpEmbedder('small', server.url, undefined).embed(['a'], abort.signal);
    await vi.waitFor(() => expect(server.calls).toHaveLength(1), { timeout: 30_000 });
    abort.abort();
    await expect(embedding).rejects.toThrow(/aborted/);
    await vi.waitFor(() => expect(server.calls[0].aborted).toBe(true), { timeout: 30_000 });
  });

  it('is another embedder at another address, but not under another key', () => {
    const idOf = (port, key) => httpEmbedder('small', `http://127.0.0.1:${port}/v1`, key).id;
    expect(idOf(1, 'a')).toBe(idOf(1, 'b'));
    expect(idOf(1, 'a')).not.toBe(idOf(2, 'a'));
  });
});
