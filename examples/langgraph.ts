// A LangGraph agent, with the cache on its model.
import { tool } from '@langchain/core/tools';
import { MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { createCache } from 'vetocache';
import { LangChainCache } from 'vetocache/langchain';
import { z } from 'zod';
import { getStockPrice, MODEL, QUESTIONS } from './market.js';

const cache = await createCache({ tools: { get_stock_price: 'read' } });
const tools = [
  tool(getStockPrice, {
    name: 'get_stock_price',
    description: 'The latest price of a stock',
    schema: z.object({ ticker: z.string() }),
  }),
];
const model = new ChatOpenAI({ model: MODEL, cache: new LangChainCache(cache, { principal: 'acme' }) }).bindTools(
  tools,
);
const agent = new StateGraph(MessagesAnnotation)
  .addNode('model', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode('tools', new ToolNode(tools))
  .addEdge('__start__', 'model')
  .addConditionalEdges('model', toolsCondition)
  .addEdge('tools', 'model')
  .compile();

for (const question of QUESTIONS) {
  const { messages } = await agent.invoke({ messages: [{ role: 'user', content: question }] });
  const turns = messages
    .filter(({ type }) => type === 'ai')
    .map((message) => (message.response_metadata as { vetocache?: { reason: string } }).vetocache)
    .map((hit) => (hit ? `HIT ${hit.reason}` : 'MISS'));
  console.log(`${question} [${turns.join(', ')}] ${messages.at(-1)?.text}`);
}
await cache.close();
