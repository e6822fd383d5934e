import * as openai3 from '@ai-sdk/openai';
import * as ai6 from 'ai';
import * as ai7 from 'ai-7';
import * as openai4 from 'ai-sdk-openai-4';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { cacheMiddleware } from '../../src/library/adapters/ai-sdk.js';
import { testCache } from '../policies/support.js';
import { mockUpstream } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const prompt = 'What does the abbreviation AAPL stand for?';

async function streamed({ streamText }, options) {
  const result = streamText({ ...options, onError() {} });
  await result.consumeStream();
  return { text: await result.text, steps: await result.steps };
}

describe.each([
  ['generateText of version 6', ai6, openai3, ai6.generateText],
  ['streamText of version 6', ai6, openai3, (options) => streamed(ai6, options)],
  ['generateText of version 7', ai7, openai4, ai7.generateText],
  ['streamText of version 7', ai7, openai4, (options) => streamed(ai7, options)],
])('%s', (_name, { stepCountIs, tool, wrapLanguageModel }, { createOpenAI }, call) => {
  async function setUp(options, modelName = 'gpt-test') {
    const [cache, upstream] = [await testCache(options), await mockUpstream()];
    const provider = createOpenAI({ baseURL: `${upstream.url}/v1`, apiKey: 'sk-test' });
    const ask = (more = {}, principal = 'acme') => {
      const model = wrapLanguageModel({
        model: provider.chat(modelName),
        middleware: cacheMiddleware(cache, { principal }),
      });
      return call({ model, maxRetries: 0, stopWhen: stepCountIs(3), ...(more.messages ? {} : { prompt }), ...more });
    };
    return { upstream, ask };
  }
  const statuses = ({ steps }) => steps.map(({ providerMetadata }) => providerMetadata.vetocache.status);

  it('serves a repeat, and not another principal, system prompt or setting', async () => {
    const { ask, upstream } = await setUp();
    const [miss, hit] = [await ask(), await ask()];
    expect([statuses(miss), statuses(hit), hit.text]).toEqual([['MISS'], ['HIT'], miss.text]);
    await ask({}, 'other');
    for (const more of [{ system: 'Be brief.' }, { temperature: 0 }]) await ask(more);
    expect(upstream.calls).toHaveLength(4);
  });

  it.each([
    ['get_price', ['HIT', 'HIT']],
    ['trade', ['MISS', 'HIT']],
  ])('runs %s each time, with an id of its own', async (name, expected) => {
    const { ask, upstream } = await setUp();
    upstream.respond = ({ body }) =>
      body.messages.length > 1 ? { text: 'Tim Cook' } : { toolCalls: [{ name, args: { ticker: 'AAPL' } }] };
    const execute = vi.fn(() => 'Cook');
    const tools = { [name]: tool({ inputSchema: z.object({ ticker: z.string() }), execute }) };
    await ask({ tools });
    const second = await ask({ tools });
    expect([statuses(second), second.text]).toEqual([expected, 'Tim Cook']);
    expect(new Set(execute.mock.calls.map(([, { toolCallId }]) => toolCallId)).size).toBe(2);
  });

  it('passes an error on, and stores neither it nor a cut-off answer', async () => {
    const { ask, upstream } = await setUp();
    upstream.next({ status: 503, json: { error: { message: 'down' } } }, { finish: 'length' });
    await expect(ask()).rejects.toThrow();
    await ask();
    expect(statuses(await ask())).toEqual(['MISS']);
    expect(upstream.calls).toHaveLength(3);
  });

  it('gives a new sample to an end user who asks again, and the stored one where none is named', async () => {
    const { ask } = await setUp();
    const again = async (more) => statuses(await ask(more).then(() => ask(more)));
    expect(await again({ temperature: 0.7, providerOptions: { openai: { user: 'ann' } } })).toEqual(['BYPASS']);
    expect(await again({ temperature: 0.7 })).toEqual(['HIT']);
  });

  it('tells two images apart', async () => {
    const { ask, upstream } = await setUp();
    const showing = (byte) => ({
      messages: [
        {
          role: 'user',
          content: [
            { type: 'text', text: 'Explain how the machine in this drawing works.' },
            { type: 'image', image: Uint8Array.of(byte), mediaType: 'image/png' },
          ],
        },
      ],
    });
    for (const byte of [1, 1, 2]) await ask(showing(byte));
    expect(upstream.calls).toHaveLength(2);
  });

  it('does not cache an image given by address, or a file given by reference', async () => {
    const { ask, upstream } = await setUp();
    const image = { type: 'image', image: new URL(`${upstream.url}/camera.png`) };
    const data = wrapLanguageModel === ai7.wrapLanguageModel ? { openai: 'file-abc' } : 'file-abc';
    for (const part of [image, { type: 'file', data, mediaType: 'application/pdf' }]) {
      const messages = [
        { role: 'user', content: [{ type: 'text', text: 'Explain how the machine in this drawing works.' }, part] },
      ];
      // The provider is given the address, so nothing is downloaded.
      const more = { messages, experimental_download: async (files) => files.map(() => null) };
      await ask(more);
      expect((await ask(more)).steps[0].providerMetadata.vetocache).toMatchObject({ reason: 'server_state' });
    }
    expect(upstream.calls).toHaveLength(4);
  });

  it.each([
    ['sonar-pro', {}],
    ['gpt-test', { providerOptions: { openrouter: { plugins: [{ id: 'web' }] } } }],
  ])('does not cache the search of %s with %j', async (name, more) => {
    const { ask } = await setUp({}, name);
    await ask(more);
    expect(statuses(await ask(more))).toEqual(['BYPASS']);
  });

  it('neither stores broken JSON nor caches a hot sample', async () => {
    const { ask, upstream } = await setUp();
    const output = (wrapLanguageModel === ai7.wrapLanguageModel ? ai7 : ai6).Output.json();
    upstream.next({ text: 'Sure! {"a": ' }, { text: '{"a":1}' });
    await ask({ output }).catch(() => {});
    expect([statuses(await ask({ output })), statuses(await ask({ output }))]).toEqual([['MISS'], ['HIT']]);
    expect(statuses(await ask({ temperature: 1.2 }))).toEqual(['BYPASS']);
  });

  it('does not hand one call of a tool that was not offered to two callers', async () => {
    const { ask, upstream } = await setUp();
    upstream.respond = () => ({ toolCalls: [{ name: 'refund', args: {} }] });
    await Promise.allSettled([ask({ stopWhen: stepCountIs(1) }), ask({ stopWhen: stepCountIs(1) })]);
    expect(upstream.calls).toHaveLength(2);
  });

  it('answers a caller whose shared call was aborted by another', async () => {
    const { ask, upstream } = await setUp();
    const abort = new AbortController();
    upstream.next({ before: latch().promise });
    const leader = ask({ abortSignal: abort.signal }).catch(() => {});
    await vi.waitFor(() => expect(upstream.calls).toHaveLength(1));
    const follower = ask();
    await new Promise(setImmediate);
    abort.abort();
    await leader;
    expect((await follower).text).toMatch(/^answer 2/);
  });

  it('only watches in shadow mode', async () => {
    const { ask } = await setUp({ mode: 'shadow' });
    await ask();
    expect((await ask()).text).toMatch(/^answer 2/);
  });
});
