import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { generateText, streamText } from 'ai';
import OpenAI, { AzureOpenAI } from 'openai';
import { expect, it, vi } from 'vitest';
import { cacheFetch } from '../../src/proxy/fetch/index.js';
import { testCache } from '../audit/support.js';
import { APIS, chat, readReply, responses } from '../support/apis.js';
import { mockUpstream, temporaryFolder, testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const [QUESTION, REWORDED] = ['What is the capital of Peru?', 'what is the capital of Peru'];
const turns = (content = QUESTION) => [{ role: 'user' as const, content }];

async function setUp(options = {}) {
  const [upstream, { cache }] = [await mockUpstream(), await testCache(options)];
  const cached = cacheFetch(cache);
  const post = (api, prompt, options) => {
    const { via = cached, key = 'sk-test', url = upstream.url, stream, signal, headers, ...rest } = options;
    const body = JSON.stringify({ ...api.body(prompt, rest), stream });
    return via(url + api.path, { method: 'POST', headers: { ...(key && api.auth(key)), ...headers }, body, signal });
  };
  const ask = async (api, prompt, more = {}) => readReply(api, await post(api, prompt, more));
  const openai = new OpenAI({ baseURL: `${upstream.url}/v1`, apiKey: 'sk-test', fetch: cached, maxRetries: 0 });
  return { upstream, cache, cached, post, ask, openai };
}

it.each(APIS)('caches $name, whole and streamed, and counts what that saved', async (api) => {
  const { ask, upstream, cache } = await setUp();
  const first = await ask(api, QUESTION, { stream: true });
  expect(first.outcome).toBe('MISS cold');
  expect(await ask(api, QUESTION)).toMatchObject({ outcome: 'HIT exact', text: first.text });
  expect(await ask(api, REWORDED, { stream: true })).toMatchObject({ outcome: 'HIT semantic', text: first.text });
  expect(upstream.calls.map(({ url }) => url)).toEqual([api.path]);
  expect((await cache.report()).savings.tokensSaved).toBeGreaterThan(0);
});

it("serves the providers' SDKs and the AI SDK", async () => {
  const { upstream, cached: fetch, openai } = await setUp();
  const anthropic = new Anthropic({ baseURL: upstream.url, apiKey: 'sk-test', fetch });
  const azure = new AzureOpenAI({ endpoint: upstream.url, apiKey: 'sk-test', apiVersion: '1', fetch });
  const model = createOpenAI({ baseURL: `${upstream.url}/v1`, apiKey: 'sk-test', fetch }).chat('other');
  const complete = async (client) => (await client.chat.completions.create({ model: 'm', messages: turns() })).choices;
  const calls = [
    () => complete(openai),
    () => complete(azure),
    () => anthropic.messages.stream({ model: 'm', max_tokens: 99, messages: turns() }).finalText(),
    async () => (await openai.embeddings.create({ model: 'm', input: ['one', 'two'] })).data,
    async () => (await generateText({ model, prompt: QUESTION })).text,
  ];
  for (const call of calls) expect(await call()).toEqual(await call());
  expect(await streamText({ model, prompt: QUESTION }).text).toBe(`answer 5 to: ${QUESTION}`);
  expect(upstream.calls).toHaveLength(calls.length);
  expect(upstream.calls[1].url).toBe('/openai/deployments/m/chat/completions?api-version=1');
});

it.each(APIS)('shares the entries of a proxy on its store, on $name', async (api) => {
  const store = join(temporaryFolder(), 'cache.db');
  const { ask, upstream } = await setUp({ store });
  await ask(api, QUESTION);
  const proxy = await testProxy({ store }, upstream);
  expect((await proxy.ask(api, QUESTION)).outcome).toBe('HIT exact');
});

it('shares nothing between keys, addresses or principals, and erases by principal and by user', async () => {
  const { ask, cache } = await setUp();
  const [acme, globex] = ['acme', 'globex'].map((principal) => cacheFetch(cache, { principal }));
  const callers = [
    {},
    { key: 'sk-other' },
    { url: (await mockUpstream()).url },
    { user: 'ann' },
    { via: globex },
    ...['sk-test', 'sk-other', null].map((key) => ({ via: acme, key })),
  ];
  for (const outcome of ['MISS cold', 'HIT exact', 'HIT exact'])
    for (const caller of callers) expect((await ask(chat, QUESTION, caller)).outcome).toBe(outcome);
  expect((await ask(chat, QUESTION, { key: null })).outcome).toBe('BYPASS no_credential');
  expect(await cache.invalidate({ principal: 'acme' })).toBe(3);
  expect(await cache.invalidate({ user: 'ann' })).toBe(1);
});

it('heeds the cache headers and the rules for tools', async () => {
  const { ask, upstream } = await setUp();
  for (let count = 0; count < 2; count++) await ask(chat, QUESTION, { headers: { 'cache-control': 'no-store' } });
  upstream.respond = () => ({ toolCalls: [{ name: 'refund', args: { order: 7 } }] });
  await Promise.all([1, 2].map(() => ask(chat, 'Refund order 7', { tools: ['refund'] })));
  await ask(chat, 'Refund order 7', { tools: ['refund'] });
  expect(upstream.calls).toHaveLength(5);
});

it.each(['abort', 'cancel'])('streams as upstream does, and stops it on %s', async (how) => {
  const { post, ask, upstream } = await setUp();
  const [rest, abort] = [latch(), new AbortController()];
  upstream.next({ midway: rest.promise });
  const reader = (await post(chat, QUESTION, { stream: true, signal: abort.signal })).body.getReader();
  expect((await reader.read()).done).toBe(false);
  if (how === 'cancel') await reader.cancel();
  else {
    abort.abort();
    const drain = async () => {
      while (!(await reader.read()).done);
    };
    await expect(drain()).rejects.toMatchObject({ name: 'AbortError' });
  }
  await expect.poll(() => upstream.calls[0].aborted).toBe(true);
  rest.open();
  expect((await ask(chat, QUESTION)).outcome).toBe('MISS cold');
});

it.each(['init', 'Request'])('follows the signal of its %s after a garbage collection', async (form) => {
  const { cached, upstream } = await setUp();
  const [rest, abort] = [latch(), new AbortController()];
  upstream.next({ midway: rest.promise });
  const body = JSON.stringify({ ...chat.body(QUESTION, {}), stream: true });
  const [url, init] = [
    upstream.url + chat.path,
    { method: 'POST', headers: chat.auth('k'), body, signal: abort.signal },
  ];
  const reading = (await (form === 'init' ? cached(url, init) : cached(new Request(url, init)))).text();
  const failure = reading.catch((error) => error.name);
  setFlagsFromString('--expose-gc');
  await runInNewContext('gc')({ type: 'major', execution: 'async' });
  abort.abort();
  await expect.poll(() => upstream.calls[0].aborted, { timeout: 5000 }).toBe(true);
  expect(await failure).toBe('AbortError');
  rest.open();
});

it("passes on upstream's errors, a broken stream and a large, compressed answer", async () => {
  const { ask, upstream, openai } = await setUp();
  const complete = () => openai.chat.completions.create({ model: 'm', messages: turns() });
  upstream.next({ status: 429, json: { error: { message: 'slow down' } } }, { breaks: 'end' });
  await expect(complete()).rejects.toMatchObject({ status: 429 });
  const broken = await ask(chat, QUESTION, { stream: true });
  expect(broken).toMatchObject({ broken: true, body: expect.stringContaining('vetocache: the upstream') });

  const content = 'Lima. '.repeat(100_000);
  const json = { choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }] };
  const head = { 'content-type': 'application/json', 'content-encoding': 'gzip' };
  upstream.next({ raw: (response) => response.writeHead(200, head).end(gzipSync(JSON.stringify(json))) });
  for (let count = 0; count < 2; count++) expect((await complete()).choices[0].message.content).toBe(content);
  expect(upstream.calls).toHaveLength(3);
});

it('forgets a Response that is deleted', async () => {
  const { ask, openai } = await setUp();
  await openai.responses.delete((await ask(responses, QUESTION)).json.id);
  expect((await ask(responses, QUESTION)).outcome).toBe('MISS cold');
});

it('leaves other calls, and all calls once the cache is closed, to the fetch that it was given', async () => {
  const { upstream, cache, ask } = await setUp();
  const inner = vi.fn(fetch);
  const via = cacheFetch(cache, { fetch: inner });
  expect((await via(`${upstream.url}/v1/models`)).headers.has('x-cache')).toBe(false);
  const request = { method: 'POST', headers: chat.auth('sk-test'), body: JSON.stringify(chat.body(QUESTION, {})) };
  expect((await readReply(chat, await via(new Request(upstream.url + chat.path, request)))).outcome).toBe('MISS cold');
  await cache.close();
  expect((await ask(chat, QUESTION, { via })).text).toBe(`answer 3 to: ${QUESTION}`);
  expect(inner).toHaveBeenCalledTimes(3);
});

it('says what is wrong with its arguments', async () => {
  const { cache } = await setUp();
  expect(() => cacheFetch(Promise.resolve(cache) as never)).toThrow('await createCache()');
  expect(() => cacheFetch(cache, { principle: 'acme' } as never)).toThrow('principle');
});
