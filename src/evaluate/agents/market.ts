import { hash } from 'node:crypto';
import type { Effect } from '../../core/agent-options.js';
import type { ToolUse } from '../../library/decisions.js';

export const SYSTEM_PROMPT =
  'You are a trading assistant. Use the tools for anything about prices, companies or the portfolio, with ticker ' +
  'symbols in capitals. Trade only when told to. If no tool serves a request, answer in a sentence.';

export const COMPANIES = {
  AAPL: 'Apple',
  TSLA: 'Tesla',
  NVDA: 'Nvidia',
  MSFT: 'Microsoft',
  AMZN: 'Amazon',
  GOOGL: 'Alphabet',
  META: 'Meta',
  NFLX: 'Netflix',
  AMD: 'Advanced Micro Devices',
  JPM: 'JPMorgan',
};

/** The tool's name for each period, and the ways to say it. */
export const PERIODS = {
  '1w': ['week', '7 days'],
  '1m': ['month', '30 days'],
  '6m': ['6 months', 'six months'],
  '1y': ['year', '12 months'],
};

const ticker = { type: 'string', description: 'A ticker symbol' };

function tool(
  name: string,
  description: string,
  properties: object = {},
): { name: string; description: string; parameters: object } {
  return { name, description, parameters: { type: 'object', properties, required: Object.keys(properties) } };
}

export const TOOLS = [
  tool('get_stock_price', 'The latest price of a stock', { ticker }),
  tool('get_stock_history', 'Past prices of a stock', { ticker, period: { enum: Object.keys(PERIODS) } }),
  tool('analyze_sentiment', 'What news and investors say of a stock', { ticker }),
  tool('get_portfolio', "The user's holdings"),
  tool('execute_trade', 'Buys or sells shares', {
    ticker,
    side: { enum: ['buy', 'sell'] },
    quantity: { type: 'integer' },
  }),
  tool('get_market_summary', 'How the major indices stand'),
  tool('calculate_risk', 'Volatility and other risk measures of a stock', { ticker }),
  tool('get_earnings', "A company's latest earnings report", { ticker }),
];

export const EFFECTS: Record<string, Effect> = Object.fromEntries(
  TOOLS.map(({ name }) => [name, name === 'execute_trade' ? 'external_write' : 'read']),
);

/** The tools are deterministic: a call always gives the same figure. */
export function execute({ tool: name, args }: ToolUse): unknown {
  const figure = Number.parseInt(hash('sha256', JSON.stringify([name, args])).slice(0, 4), 16) / 100;
  return { ...args, [name.replace(/^[a-z]+_/, '')]: figure };
}
