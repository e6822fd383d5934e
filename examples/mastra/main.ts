// A Mastra agent behind the proxy: its code changes in nothing but the model's address.
import { Agent } from '@mastra/core/agent';
import { createTool } from '@mastra/core/tools';
import { z } from 'zod';
import { getStockPrice, MODEL, QUESTIONS } from '../market.js';

const agent = new Agent({
  id: 'broker',
  name: 'Broker',
  instructions: 'Answer questions about stocks.',
  model: {
    providerId: 'openai',
    modelId: MODEL,
    url: process.env.VETOCACHE_URL ?? 'http://127.0.0.1:8080/v1',
    apiKey: process.env.OPENAI_API_KEY,
  },
  tools: {
    get_stock_price: createTool({
      id: 'get_stock_price',
      description: 'The latest price of a stock',
      inputSchema: z.object({ ticker: z.string() }),
      execute: async (args: { ticker: string }) => getStockPrice(args),
    }),
  },
});

for (const question of QUESTIONS) {
  const { text, steps } = await agent.generate(question);
  const turns = steps.map(({ response: { headers } }) => `${headers?.['x-cache']} ${headers?.['x-cache-reason']}`);
  console.log(`${question} [${turns.join(', ')}] ${text}`);
}
