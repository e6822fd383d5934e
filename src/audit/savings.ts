import type { Usage } from '../core/entry.js';
import type { Settings } from '../core/options.js';
import { PriceList } from '../core/prices.js';

const CHARACTERS_PER_TOKEN = 4;
/** Callers choose the names. */
const MOST_UNPRICED_MODELS = 20;
const LONGEST_NAME = 200;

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
  /** The reused answers that are in the dollars, and those whose model's price or whose token counts are not known. */
  hitsPriced: number;
  hitsUnpriced: number;
  auditCalls: number;
  judgeCalls: number;
}

export interface ReportedSavings extends Savings {
  dollarsNet: number;
  /** With `unpriced` the dollars mean nothing, and must not be shown as $0. With `partial` they leave some out. */
  pricing: 'priced' | 'partial' | 'unpriced';
  /** Some of the models to add under `prices`. A model is named from its first answer on, before any hit. */
  unpricedModels: string[];
}

export function reportedSavings(savings: Savings, unpricedModels: readonly string[]): ReportedSavings {
  const gaps = savings.hitsUnpriced + savings.tokensUnpriced + unpricedModels.length;
  return {
    ...savings,
    dollarsNet: savings.dollarsSaved - savings.dollarsSpent,
    pricing: gaps === 0 ? 'priced' : savings.hitsPriced > 0 ? 'partial' : 'unpriced',
    unpricedModels: [...new Set(unpricedModels)].slice(0, MOST_UNPRICED_MODELS),
  };
}

/** What the cache has saved, and what it has cost. */
export class SavingsCounter {
  readonly totals: Savings = {
    tokensSaved: 0,
    tokensSpent: 0,
    dollarsSaved: 0,
    dollarsSpent: 0,
    tokensUnpriced: 0,
    hitsPriced: 0,
    hitsUnpriced: 0,
    auditCalls: 0,
    judgeCalls: 0,
  };
  readonly unpricedModels = new Set<string>();
  readonly #prices: PriceList;
  readonly #embedderPrice: number;

  constructor({ prices, embedder }: Settings) {
    this.#prices = new PriceList(prices);
    this.#embedderPrice = (typeof embedder === 'string' && this.#prices.ofEmbedding(embedder, 1)) || 0;
  }

  saved(model: string, usage: Usage | null | undefined): void {
    const { totals } = this;
    const dollars = usage ? this.#counted(model, usage) : null;
    if (dollars === null) totals.hitsUnpriced++;
    else totals.hitsPriced++;
    totals.tokensSaved += usage ? usage.inputTokens + usage.outputTokens : 0;
    totals.dollarsSaved += dollars ?? 0;
  }

  spent(model: string, usage: Usage | null | undefined): void {
    if (!usage) return;
    this.totals.tokensSpent += usage.inputTokens + usage.outputTokens;
    this.totals.dollarsSpent += this.#counted(model, usage) ?? 0;
  }

  /** Notes a model without a price before any of its answers is reused. */
  answered(model: string, usage: Usage | null | undefined): void {
    if (usage) this.#cost(model, usage);
  }

  embedded(question: string): void {
    this.totals.dollarsSpent += (question.length / CHARACTERS_PER_TOKEN) * this.#embedderPrice;
  }

  #counted(model: string, usage: Usage): number | null {
    const dollars = this.#cost(model, usage);
    if (dollars === null) this.totals.tokensUnpriced += usage.inputTokens + usage.outputTokens;
    return dollars;
  }

  #cost(model: string, usage: Usage): number | null {
    const dollars = this.#prices.ofCall(model, usage);
    const room = dollars === null && this.unpricedModels.size < MOST_UNPRICED_MODELS;
    if (room && model && model.length <= LONGEST_NAME) this.unpricedModels.add(model);
    return dollars;
  }
}
