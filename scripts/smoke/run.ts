// Runs the official clients through the proxy to a real server that needs no key, such as llama.cpp's.
// Usage: npx tsx scripts/smoke/run.ts http://127.0.0.1:8081 [MODEL]
import assert from 'node:assert/strict';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { proxyOptions } from '../../src/proxy/options.js';
import { startProxy } from '../../src/proxy/server.js';

const [server, model = 'default'] = process.argv.slice(2);
assert(server, "give the server's address, without /v1");
const settings = proxyOptions.parse({ port: 0, store: 'memory', upstream: `${server}/v1`, anthropicUpstream: server });
const proxy = await startProxy(settings);

let outcome = '';
const options = {
  apiKey: 'none',
  maxRetries: 0,
  async fetch(...request: Parameters<typeof fetch>): Promise<Response> {
    const response = await fetch(...request);
    outcome = `${response.headers.get('x-cache')} ${response.headers.get('x-cache-reason')}`;
    return response;
  },
};
const openai = new OpenAI({ ...options, baseURL: `${proxy.url}/v1` });
const anthropic = new Anthropic({ ...options, baseURL: proxy.url });

type Ask = (content: string, stream: boolean, user: string) => Promise<unknown>;

const APIS: Record<string, Ask> = {
  async chat(content, stream, user) {
    const body = { model, user, temperature: 0, max_tokens: 400, messages: [{ role: 'user' as const, content }] };
    if (stream) return openai.chat.completions.stream(body).finalContent();
    return (await openai.chat.completions.create(body)).choices[0]?.message.content;
  },
  async responses(input, stream, user) {
    const body = { model, user, input, temperature: 0, max_output_tokens: 400, store: false };
    if (!stream) return (await openai.responses.create(body)).output_text;
    let text = '';
    for await (const event of await openai.responses.create({ ...body, stream })) {
      if (event.type === 'response.output_text.delta') text += event.delta;
    }
    return text;
  },
  async messages(content, stream, user) {
    const body = {
      model,
      metadata: { user_id: user },
      max_tokens: 400,
      messages: [{ role: 'user' as const, content }],
    };
    const message = await (stream ? anthropic.messages.stream(body).finalMessage() : anthropic.messages.create(body));
    return message.content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  },
};

try {
  for (const [api, ask] of Object.entries(APIS)) {
    for (const stream of [false, true]) {
      const user = stream ? 'stream first' : 'JSON first';
      const answer = await ask('What is the capital of France?', stream, user);
      assert.equal(outcome, 'MISS cold');
      assert.deepEqual([await ask('What is the capital of France?', !stream, user), outcome], [answer, 'HIT exact']);
      assert.deepEqual([await ask("what's the capital of France", stream, user), outcome], [answer, 'HIT semantic']);
      await ask('What is the capital of Spain?', stream, user);
      assert.equal(outcome, 'MISS veto:entity');
      console.log(`${api}, ${user}: miss, exact hit, semantic hit, refusal. ${JSON.stringify(answer)}`);
    }
  }
} finally {
  await proxy.close();
}
