import { onTestFinished } from 'vitest';
import { createCache } from '../../src/index.js';
import { storeOptions } from '../stores/support/indexes.js';

/** Finds all texts alike, so that the rules alone decide. */
export const blindEmbedder = { id: 'blind', dimensions: 2, embed: (texts) => texts.map(() => [1, 0]) };

export const TOOLS = {
  get_price: 'read',
  get_history: 'read',
  find: 'read',
  save_draft: 'replay_safe_write',
  trade: 'external_write',
};

export async function testCache(options = {}) {
  const cache = await createCache({
    embedder: blindEmbedder,
    threads: 1,
    tools: TOOLS,
    ...(await storeOptions(options)),
  });
  onTestFinished(() => cache.close());
  return cache;
}

export const call = (tool, args = {}) => ({ tool, args });

/** A cache, and short ways to teach it decisions and to ask for one. */
export async function testAgent(options = {}) {
  const cache = await testCache(options);
  const request = (prompt, more) => ({ principal: 'acme', prompt, tools: [...Object.keys(TOOLS), 'mystery'], ...more });
  return {
    cache,
    request,
    async teach(prompts, calls, more = {}) {
      const decision = typeof calls === 'string' ? { calls: [], output: calls } : { calls: [calls].flat() };
      for (const prompt of [prompts].flat()) await cache.setDecision(request(prompt, more), decision);
    },
    async outcome(prompt, more = {}) {
      const { status, reason } = await cache.lookupDecision(request(prompt, more));
      return `${status} ${reason}`;
    },
  };
}

/** Three wordings that the gate does not take for one another, and a fourth made of their words. */
export const pricesOf = (ticker) => [
  `What is the price of ${ticker} stock?`,
  `Look up the share price for ${ticker}`,
  `${ticker} price quote`,
];
export const rewordedPrice = (ticker) => `I need a stock price quote on ${ticker}`;
