import { join } from 'node:path';
import { calcPrice } from '@pydantic/genai-prices';
import { expect, it } from 'vitest';
import { PriceList } from '../../src/core/prices.js';
import { chat } from '../support/apis.js';
import { temporaryFolder, testProxy } from '../support/proxy.js';
import { adminProxy, testCache } from './support.js';

const QUESTION = 'What is the capital of Peru?';
const savingsOf = async (proxy) => (await proxy.context.service.inspector.report()).savings;

it.each(['gpt-4o-mini', 'gpt-4o-2024-08-06', 'claude-sonnet-4-5', 'gemini-2.5-pro'])(
  'prices %s as the package does, with cached input and long prompts',
  (model) => {
    for (const input of [5000, 200_000, 300_000]) {
      const usage = { inputTokens: input, outputTokens: 70, cacheReadTokens: 3000, cacheWriteTokens: 400 };
      const theirs = { input_tokens: input, output_tokens: 70, cache_read_tokens: 3000, cache_write_tokens: 400 };
      expect(new PriceList().ofCall(model, usage)).toBeCloseTo(calcPrice(theirs, model).total_price, 10);
    }
  },
);

it("knows a gateway's names, takes the user's prices first, and guesses none", () => {
  const prices = new PriceList({ mine: { input: 2, output: 0, cachedInput: 1 } });
  const usage = { inputTokens: 2e6, outputTokens: 0, cacheReadTokens: 1e6 };
  expect(prices.ofCall('openai/gpt-4o', usage)).toBe(prices.ofCall('gpt-4o', usage));
  expect(['mine', 'unheard-of', 'a/b', ''].map((model) => prices.ofCall(model, usage))).toEqual([3, null, null, null]);
});

it('names an unpriced model from its first answer, and says when the dollars leave hits out', async () => {
  const proxy = await adminProxy();
  await proxy.ask(chat, QUESTION);
  expect(await savingsOf(proxy)).toMatchObject({ pricing: 'unpriced', unpricedModels: ['gpt-test'] });
  for (const model of ['gpt-test', 'gpt-4o', 'gpt-4o']) await proxy.ask(chat, QUESTION, { extra: { model } });
  expect(await savingsOf(proxy)).toMatchObject({ pricing: 'partial', hitsPriced: 1, hitsUnpriced: 1 });
  expect(await proxy.metric('vetocache_unpriced_hits_total')).toBe(1);
});

it('calls hits without token counts unpriced', async () => {
  const { cache, ask } = await testCache();
  for (let count = 0; count < 2; count++) await ask(QUESTION);
  expect((await cache.report()).savings).toMatchObject({ pricing: 'unpriced', hitsUnpriced: 1 });
});

it('values cached input at its own price, after a restart too', async () => {
  const prices = { 'gpt-test': { input: 10, output: 0, cachedInput: 1 } };
  const options = { store: join(temporaryFolder(), 'cache.db'), prices };
  const first = await testProxy(options);
  const usage = { prompt_tokens: 1e6, completion_tokens: 1, prompt_tokens_details: { cached_tokens: 9e5 } };
  const choices = [{ index: 0, message: { role: 'assistant', content: 'Lima.' }, finish_reason: 'stop' }];
  first.upstream.next({ json: { id: 'chatcmpl-1', object: 'chat.completion', choices, usage } });
  await first.ask(chat, QUESTION);
  await first.close();
  const second = await testProxy(options, first.upstream);
  await second.ask(chat, QUESTION);
  expect(await savingsOf(second)).toMatchObject({ pricing: 'priced', dollarsSaved: 1.9 });
});

it('counts hits on embeddings', async () => {
  const proxy = await testProxy();
  const body = JSON.stringify({ model: 'text-embedding-3-small', input: ['one text', 'another text'] });
  const request = { method: 'POST', headers: { authorization: 'Bearer sk-test' }, body };
  const embed = async () => (await fetch(`${proxy.url}/v1/embeddings`, request)).json();
  const { usage } = await embed();
  await embed();
  const { dollarsSaved, tokensSaved } = await savingsOf(proxy);
  expect(tokensSaved).toBe(usage.prompt_tokens);
  expect((1e6 * dollarsSaved) / tokensSaved).toBeCloseTo(0.02);
});
