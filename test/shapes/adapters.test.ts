import { createOpenAI } from '@ai-sdk/openai';
import { ChatOpenAI } from '@langchain/openai';
import { generateText, wrapLanguageModel } from 'ai';
import { describe, expect, it } from 'vitest';
import { cacheMiddleware } from '../../src/library/adapters/ai-sdk.js';
import { LangChainCache } from '../../src/library/adapters/langchain.js';
import { testCache } from '../audit/support.js';
import { mockUpstream } from '../support/proxy.js';

const QUESTION = 'How do I reset my password?';
const [apiKey, principal, system] = ['sk-test', 'acme', 'You are the help desk of Acme.'];

function aiSdk(cache, baseURL) {
  const middleware = cacheMiddleware(cache, { principal });
  const model = wrapLanguageModel({ model: createOpenAI({ baseURL, apiKey })('gpt-test'), middleware });
  return (messages) => generateText({ model, system, messages });
}

function langChain(cache, baseURL) {
  const own = new LangChainCache(cache, { principal });
  const model = new ChatOpenAI({ model: 'gpt-test', apiKey, configuration: { baseURL }, cache: own });
  return (messages) => model.invoke([{ role: 'system', content: system }, ...messages]);
}

describe.each([aiSdk, langChain])('$name', (adapter) => {
  it.each([
    [1, ['hi', 'Hello! How can I help?', QUESTION]],
    [1, [QUESTION]],
    [1, [[{ type: 'text', text: QUESTION }]]],
    [2, ['hi, I am in Canada', 'Hello! How can I help?', QUESTION]],
    [2, ['hi', 'Hello Ann!', QUESTION]],
    [2, ['Bonjour', 'Bonjour !', QUESTION]],
  ])('has made %i calls after %j', async (calls, turns) => {
    const [{ cache }, upstream] = [await testCache(), await mockUpstream()];
    const send = adapter(cache, `${upstream.url}/v1`);
    for (const contents of [['Good morning!', 'Hi there.', QUESTION], turns])
      await send(contents.map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content })));
    expect(upstream.calls).toHaveLength(calls);
  });
});
