import { calcPrice, type ModelPrice } from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';
import type { Price } from './audit-options.js';
import { clock } from './clock.js';
import type { Usage } from './entry.js';

const MILLION = 1e6;
const MOST_MODELS = 1000;
const LONGEST_NAME = 200;
/** Some prices change with the time of day. */
const REMEMBERED_MS = 60_000;
/** A snapshot costs what its model does. */
const SNAPSHOT_SUFFIX = /-(?:\d{4}-\d\d-\d\d|\d{8}|latest)$/;

/** The package knows most models by name alone. Gateways put the provider first, as in `openai/gpt-4o`. */
function listedRates(model: string): ModelPrice | undefined {
  const [, provider, rest] = /^([^/]+)\/(.+)$/.exec(model) ?? [];
  const readings = rest ? [[rest, provider], [model, 'openrouter'], [rest]] : [[model], [model, 'openai']];
  for (const [name = '', providerId] of readings) {
    const rates = calcPrice({}, name, { providerId, timestamp: new Date(clock.now()) })?.model_price;
    if (rates?.input_mtok !== undefined) return rates;
  }
  return undefined;
}

/** A long prompt moves the whole call to a dearer tier. */
function rateAt(rate: ModelPrice[string], inputTokens: number): number | undefined {
  return typeof rate === 'object'
    ? (rate.tiers.findLast(({ start }) => inputTokens > start)?.price ?? rate.base)
    : rate;
}

/**
 * List prices from the data inside `@pydantic/genai-prices`, under the user's own. Its `calcPrice` takes longer than
 * an exact hit does, so each model's rates are remembered and multiplied out here.
 */
export class PriceList {
  readonly #own: Map<string, Price>;
  readonly #rates = new LRUCache<string, ModelPrice | false>({
    max: MOST_MODELS,
    ttl: REMEMBERED_MS,
    ttlResolution: 1000,
  });

  constructor(own: Record<string, Price> = {}) {
    this.#own = new Map(Object.entries(own));
  }

  /** In dollars, or null if the model has no price. */
  ofCall(model: string, usage: Usage): number | null {
    const rates = this.#ratesOf(model);
    if (!rates) return null;
    const { inputTokens, outputTokens, cacheReadTokens: read = 0, cacheWriteTokens: written = 0 } = usage;
    const input = rateAt(rates.input_mtok, inputTokens) ?? 0;
    const total =
      Math.max(0, inputTokens - read - written) * input +
      read * (rateAt(rates.cache_read_mtok, inputTokens) ?? input) +
      written * (rateAt(rates.cache_write_mtok, inputTokens) ?? input) +
      outputTokens * (rateAt(rates.output_mtok, inputTokens) ?? 0);
    return total / MILLION;
  }

  /** The same for the cache's own embedder, named as in the `embedder` option. */
  ofEmbedding(embedder: string, inputTokens: number): number | null {
    const own = this.#own.has(embedder);
    if (!own && /^(?:hashed$|local(?:$|:))/.test(embedder)) return 0;
    return this.ofCall(own ? embedder : embedder.replace(/^openai:/, ''), { inputTokens, outputTokens: 0 });
  }

  #ratesOf(model: string): ModelPrice | false {
    if (model.length > LONGEST_NAME) return false;
    let rates = this.#rates.get(model);
    if (rates === undefined) {
      const own = this.#own.get(model) ?? this.#own.get(model.replace(SNAPSHOT_SUFFIX, ''));
      rates = own
        ? { input_mtok: own.input, output_mtok: own.output, cache_read_mtok: own.cachedInput }
        : (listedRates(model) ?? false);
      this.#rates.set(model, rates);
    }
    return rates;
  }
}
