import { readFileSync } from 'node:fs';
import type { Usage } from '../core/entry.js';
import type { Settings } from '../core/options.js';
import { packagePath } from '../core/package-path.js';

const CHARACTERS_PER_TOKEN = 4;
const MOST_MODELS = 1000;
/** A snapshot costs what its model does. */
const SNAPSHOT_SUFFIX = /-(?:\d{4}-\d\d-\d\d|\d{8}|latest)$/;

type Price = Settings['prices'][string];

/** In shadow mode, what is saved is what serving would have saved. */
export interface Savings {
  tokensSaved: number;
  /** On audits and the judge. */
  tokensSpent: number;
  dollarsSaved: number;
  /** On audits, the judge and a paid embedder. */
  dollarsSpent: number;
  /** Saved or spent on a model without a price, and so left out of the dollars. */
  tokensUnpriced: number;
  auditCalls: number;
  judgeCalls: number;
}

/** What the cache has saved, and what it has cost. */
export class SavingsCounter {
  readonly totals: Savings = {
    tokensSaved: 0,
    tokensSpent: 0,
    dollarsSaved: 0,
    dollarsSpent: 0,
    tokensUnpriced: 0,
    auditCalls: 0,
    judgeCalls: 0,
  };
  readonly #listed: Map<string, Price>;
  readonly #known = new Map<string, Price | null>();
  readonly #embedderPrice: number;

  constructor({ prices, embedder }: Settings) {
    const list: { models: Settings['prices']; embedders: Record<string, number> } = JSON.parse(
      readFileSync(packagePath('data', 'prices.json'), 'utf8'),
    );
    this.#listed = new Map(Object.entries({ ...list.models, ...prices }));
    this.#embedderPrice = typeof embedder === 'string' ? (prices[embedder]?.input ?? list.embedders[embedder] ?? 0) : 0;
  }

  saved(model: string, usage: Usage | null | undefined): void {
    if (!usage) return;
    this.totals.tokensSaved += usage.inputTokens + usage.outputTokens;
    this.totals.dollarsSaved += this.#cost(model, usage);
  }

  spent(model: string, usage: Usage | null | undefined): void {
    if (!usage) return;
    this.totals.tokensSpent += usage.inputTokens + usage.outputTokens;
    this.totals.dollarsSpent += this.#cost(model, usage);
  }

  embedded(question: string): void {
    this.totals.dollarsSpent += ((question.length / CHARACTERS_PER_TOKEN) * this.#embedderPrice) / 1e6;
  }

  #cost(model: string, { inputTokens, outputTokens }: Usage): number {
    let price = this.#known.get(model);
    if (price === undefined) {
      price = this.#listed.get(model) ?? this.#listed.get(model.replace(SNAPSHOT_SUFFIX, '')) ?? null;
      if (this.#known.size < MOST_MODELS) this.#known.set(model, price);
    }
    if (price) return (inputTokens * price.input + outputTokens * price.output) / 1e6;
    this.totals.tokensUnpriced += inputTokens + outputTokens;
    return 0;
  }
}
