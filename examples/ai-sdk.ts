// The Vercel AI SDK, with the cache as a middleware.
import { openai } from '@ai-sdk/openai';
import { generateText, stepCountIs, tool, wrapLanguageModel } from 'ai';
import { createCache } from 'vetocache';
import { cacheMiddleware } from 'vetocache/ai-sdk';
import { z } from 'zod';
import { getStockPrice, MODEL, QUESTIONS } from './market.js';

const cache = await createCache({ tools: { get_stock_price: 'read' } });
const model = wrapLanguageModel({ model: openai(MODEL), middleware: cacheMiddleware(cache, { principal: 'acme' }) });
const tools = {
  get_stock_price: tool({
    description: 'The latest price of a stock',
    inputSchema: z.object({ ticker: z.string() }),
    execute: getStockPrice,
  }),
};

for (const prompt of QUESTIONS) {
  const { text, steps } = await generateText({ model, tools, prompt, stopWhen: stepCountIs(5) });
  const turns = steps.map((step) => step.providerMetadata?.vetocache).map((turn) => `${turn?.status} ${turn?.reason}`);
  console.log(`${prompt} [${turns.join(', ')}] ${text}`);
}
await cache.close();
