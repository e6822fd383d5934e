import { expect, it } from 'vitest';
import { Prices } from '../../../src/evaluate/eval/prices.js';
import { costOf, savingsOf } from '../../../src/evaluate/eval/savings.js';
import { scratchFile } from '../support.js';

const pricesOf = (overrides) => Prices.load(scratchFile('prices.json', JSON.stringify(overrides)));
// A call costs $1 and an embedding $0.10.
const PRICES = { models: { mine: { input: 0, output: 1e6 } }, embedders: { paid: 1e5 } };

function outcomesOf(model) {
  const sent = (key) => ({
    request: { principal: 'p', model },
    usage: { inputTokens: 9, outputTokens: 1 },
    label: { key },
  });
  const first = sent('a');
  return [
    { sent: first, embedded: 'text' },
    { sent: sent('a'), embedded: 'text', hit: { source: first } },
    { sent: sent('a'), embedded: 'text' },
    { sent: sent('b'), embedded: 'text', hit: { source: first } },
  ];
}

it('is repeat share × recall × (1 − embedding cost / call cost), and a wrong hit saves nothing', async () => {
  const prices = await pricesOf(PRICES);
  const savings = savingsOf(outcomesOf('mine'), prices, 'paid');
  expect(savings).toMatchObject({ costWithoutCache: 4, repeatShare: { value: 0.5 }, recall: { value: 0.5 } });
  expect(savings.byEmbedder[0]).toEqual({
    embedder: 'paid',
    breakEvenHitRate: expect.closeTo(0.1, 9),
    netSavings: expect.closeTo(0.5 * 0.5 * 0.9, 9),
    billSavings: expect.closeTo(0.15, 9),
  });
  expect(costOf(outcomesOf('mine'), prices, 'paid')).toBeCloseTo(2.4);
});

it('names a model without a price, and guesses none', async () => {
  const savings = savingsOf(outcomesOf('unknown'), await Prices.load(), 'local');
  expect(savings).toMatchObject({ unpricedModels: ['unknown'], costWithoutCache: null });
  expect(savings.byEmbedder[0].netSavings).toBeNull();
});

it('lays overrides over the bundled prices, and prices a dated snapshot as its model', async () => {
  const prices = await pricesOf({ models: { 'gpt-4o': { input: 7, output: 0 } } });
  const usage = { inputTokens: 1e6, outputTokens: 0 };
  expect(['gpt-4o-2024-08-06', 'gpt-4o-mini', ''].map((model) => prices.ofCall(model, usage))).toEqual([7, 0.15, 0.15]);
});

it('refuses a mistyped price file', async () => {
  await expect(pricesOf({ models: { mine: { input: -1 } } })).rejects.toThrow('models.mine.input');
});
