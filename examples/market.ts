// What the examples share: one tool, and four questions.

export const MODEL = process.env.MODEL ?? 'gpt-4o-mini';

/** The second repeats the first, the third rewords it, and the fourth is its near miss. Prices change, so only the choice of tool is replayed. */
export const QUESTIONS = [
  'What is the price of AAPL?',
  'What is the price of AAPL?',
  "Hi, what's the price of AAPL?",
  'What is the price of TSLA?',
];

const PRICES: Record<string, number> = { AAPL: 190, TSLA: 250 };

export function getStockPrice({ ticker }: { ticker: string }): { ticker: string; price: number | null } {
  console.log(`  ran get_stock_price(${ticker})`);
  return { ticker, price: PRICES[ticker] ?? null };
}
