import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { llmJudge } from '../../src/audit/llm-judge.js';
import { fetchModel } from '../../src/models/download.js';
import { httpEmbedder } from '../../src/models/http-embedder.js';
import { DEFAULT_MODEL } from '../../src/models/local-embedder.js';
import { mockUpstream, temporaryFolder } from '../support/proxy.js';

afterEach(() => void vi.unstubAllEnvs());

/** A proxy that leads every tunnel to one mock, but refuses those to port 443. */
async function mockProxy(variable: string, scheme = 'http://') {
  const target = await mockUpstream();
  const tunnels: string[] = [];
  const proxy = createServer().on('connect', ({ url }, client) => {
    tunnels.push(url);
    if (url.endsWith(':443')) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const server = connect(Number(new URL(target.url).port), '127.0.0.1').on('error', () => {});
    client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(server).pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy']) {
    vi.stubEnv(name, undefined).stubEnv(name.toUpperCase(), undefined);
  }
  vi.stubEnv(variable, `${scheme}127.0.0.1:${(proxy.address() as AddressInfo).port}`);
  return { target, tunnels };
}

const embedAt = (url: string) => httpEmbedder('small', url, undefined).embed(['a']);

it.each(['http://', ''])('embeds through HTTP_PROXY=%shost:port', async (scheme) => {
  const { tunnels } = await mockProxy('HTTP_PROXY', scheme);
  expect(await embedAt('http://embedder.invalid:8000')).toHaveLength(1);
  expect(tunnels).toEqual(['embedder.invalid:8000']);
});

it('embeds and downloads through HTTPS_PROXY, and says when it refuses', async () => {
  const { tunnels } = await mockProxy('HTTPS_PROXY');
  vi.stubEnv('HF_ENDPOINT', 'https://hub.invalid');
  await expect(embedAt('https://embedder.invalid')).rejects.toThrow(/Proxy response \(403\)/);
  await expect(fetchModel(DEFAULT_MODEL, temporaryFolder())).rejects.toThrow(/Proxy response \(403\)/);
  expect(tunnels).toEqual(['embedder.invalid:443', 'hub.invalid:443']);
});

it('reaches a server on this host directly', async () => {
  const { target, tunnels } = await mockProxy('HTTP_PROXY');
  expect(await embedAt(target.url)).toHaveLength(1);
  expect(tunnels).toEqual([]);
});

it("sends the audit's judge through the proxy too, unless it is on this host", async () => {
  const { target, tunnels } = await mockProxy('HTTP_PROXY', '');
  target.respond = () => ({ text: 'Same.' });
  const answers = { question: 'Is it?', cached: 'Yes.', fresh: 'It is.' };
  for (const url of [target.url, 'http://judge.invalid:8000'])
    expect(await llmJudge({ url, model: 'judge' }, () => {})(answers, new AbortController().signal)).toBe('same');
  expect(tunnels).toEqual(['judge.invalid:8000']);
});
