import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, it, vi } from 'vitest';
import { APIS, chat, messages, responses } from '../support/apis.js';
import { mockUpstream, testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const QUESTION = 'How do I make lentil soup?';

/** Sends the path as it is; `fetch` would resolve its dots first. */
async function statusOf(url, path) {
  const [response] = await once(request(url, { path }).end(), 'response');
  return response.resume().statusCode;
}

describe('choosing an upstream', () => {
  it('goes by model name and API, and else to the default', async () => {
    const [local, compatible] = [await mockUpstream(), await mockUpstream()];
    const proxy = await testProxy({
      upstreams: [
        { models: ['llama3.1*', 'qwen'], url: `${local.url}/v1/`, principal: 'home' },
        { models: ['claude-*'], url: `${compatible.url}/compat/v1?region=eu` },
      ],
    });
    const ask = (api, model, options) => proxy.ask(api, QUESTION, { extra: { model }, ...options });
    await ask(chat, 'llama3.1:8b', { key: null });
    expect((await ask(chat, 'llama3.1:8b', { key: null })).outcome).toBe('HIT exact');
    expect((await ask(chat, 'llama3x1', { key: null })).outcome).toBe('BYPASS no_credential');
    await ask(chat, 'qwen', { path: '/v1/rerank' });
    await ask(chat, 'claude-test');
    await ask(messages, 'claude-test');

    const urls = ({ calls }) => calls.map(({ url }) => url);
    expect(urls(local)).toEqual(['/v1/chat/completions', '/v1/rerank']);
    expect(urls(compatible)).toEqual(['/compat/v1/chat/completions?region=eu']);
    expect(urls(proxy.upstream)).toEqual(['/v1/chat/completions', '/v1/messages']);
  });

  it.each(
    [
      [chat, '/openai/deployments/blue/chat/completions?api-version=2025-04-01'],
      [responses, '/openai/responses?api-version=2025-04-01'],
      [chat, '/openai/v1/chat/completions'],
    ].map(([api, path]) => ({ api, path })),
  )('caches the Azure path $path by api-key', async ({ api, path }) => {
    const proxy = await testProxy();
    const ask = async (key) =>
      (await proxy.ask(api, QUESTION, { path, key: null, headers: { 'api-key': key } })).outcome;
    expect([await ask('a'), await ask('a'), await ask('b')]).toEqual(['MISS cold', 'HIT exact', 'MISS cold']);
    expect(proxy.upstream.calls[0]).toMatchObject({ url: path, headers: { 'api-key': 'a' } });
  });

  it.each(APIS)('$name says, in its own shape, when the upstream is down or silent', async (api) => {
    const proxy = await testProxy({ upstreamTimeoutMs: 50 });
    proxy.upstream.next({ before: latch().promise });
    expect((await proxy.ask(api, QUESTION)).status).toBe(504);
    await proxy.upstream.close();
    const reply = await proxy.ask(api, QUESTION);
    expect(reply).toMatchObject({ status: 502, outcome: 'MISS cold' });
    expect(reply.json.error.message).toContain(proxy.upstream.url);
    expect(reply.json.type).toBe(api === messages ? 'error' : undefined);
  });
});

describe('other routes', () => {
  it("go to their provider's upstream", async () => {
    const anthropic = await mockUpstream();
    const proxy = await testProxy({ anthropicUpstream: anthropic.url });
    const listed = await fetch(`${proxy.url}/v1/models?limit=2`);
    await fetch(`${proxy.url}/v1/responses/resp_1`, { method: 'DELETE' });
    await fetch(`${proxy.url}/v1/models`, { headers: messages.auth('k') });
    await fetch(`${proxy.url}/v1/messages/count_tokens`, { method: 'POST', body: 'not even JSON' });

    expect(await listed.json()).toMatchObject({ method: 'GET', url: '/v1/models?limit=2' });
    expect([listed.headers.get('x-cache'), listed.headers.get('x-cache-reason')]).toEqual(['BYPASS', 'passthrough']);
    expect(proxy.upstream.calls.map(({ method }) => method)).toEqual(['GET', 'DELETE']);
    expect(anthropic.calls.map(({ url }) => url)).toEqual(['/v1/models', '/v1/messages/count_tokens']);
  });

  it('carry an upload through untouched, whatever its size', async () => {
    const proxy = await testProxy({ maxBodyBytes: 1000 });
    const form = new FormData();
    form.append('file', new Blob([Uint8Array.from({ length: 300_000 }, (_, at) => at)]), 'a.bin');
    const upload = new Request(`${proxy.url}/v1/files`, { method: 'POST', body: form });
    const sent = Buffer.from(await upload.clone().arrayBuffer());

    expect((await fetch(upload)).status).toBe(200);
    expect(proxy.upstream.calls[0].bytes.equals(sent)).toBe(true);
    expect(proxy.upstream.calls[0].headers['content-type']).toBe(upload.headers.get('content-type'));
  });

  it('answer 502 to an upload that no upstream takes', async () => {
    const proxy = await testProxy();
    await proxy.upstream.close();
    expect((await fetch(`${proxy.url}/v1/files`, { method: 'POST', body: Buffer.alloc(2 ** 20) })).status).toBe(502);
  });

  it('end upstream when the client goes', async () => {
    const proxy = await testProxy();
    proxy.upstream.next({ raw: (response) => response.write('start') });
    await (await fetch(`${proxy.url}/v1/files/f/content`)).body.cancel();
    await vi.waitFor(() => expect(proxy.upstream.calls[0].aborted).toBe(true), 10_000);
  });

  it('never reach anything but the base URL of the configured upstream', async () => {
    const [proxy, other] = [await testProxy(), await mockUpstream()];
    for (const path of ['/v1/../private', '/v1/%2e%2E/private', '/v1/a%2f..%2f..%2fb', `${other.url}/v1/models`]) {
      expect(await statusOf(proxy.url, path)).toBe(400);
    }
    expect(await statusOf(proxy.url, '/private')).toBe(404);
    expect(proxy.upstream.calls).toEqual([]);

    proxy.upstream.next({ status: 307, json: {}, headers: { location: other.url } });
    expect(await statusOf(proxy.url, '/v1/models')).toBe(307);
    expect(other.calls).toEqual([]);
  });
});
