import { z } from 'zod';
import { price } from '../../core/audit-options.js';
import type { Usage } from '../../core/entry.js';
import { messageOf, VetocacheError } from '../../core/errors.js';
import { parse } from '../../core/parse.js';
import { PriceList } from '../../core/prices.js';
import { readText } from '../text-file.js';

/** The report says what each of these would do to the savings. */
const COMPARED_EMBEDDERS = ['3-small', '3-large', 'ada-002'].map((name) => `openai:text-embedding-${name}`);

const priceFile = z.strictObject({
  /** The model of requests that name none. */
  defaultModel: z.string().default('gpt-4o-mini'),
  models: z.record(z.string(), price).default({}),
  embedders: z.record(z.string(), price.shape.input).default({}),
});

type PriceFile = z.output<typeof priceFile>;

async function readPriceFile(path: string): Promise<PriceFile> {
  const text = await readText(path);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new VetocacheError('INVALID_FILE', `cannot read ${path} as JSON: ${messageOf(error)}`);
  }
  return parse(priceFile, json, 'INVALID_FILE', `prices in ${path}`);
}

/** Costs are in dollars, and null where the price is not known. */
export class Prices {
  readonly defaultModel: string;
  readonly embedders: string[];
  readonly #list: PriceList;

  private constructor({ defaultModel, models, embedders }: PriceFile) {
    this.defaultModel = defaultModel;
    this.embedders = [...new Set([...COMPARED_EMBEDDERS, ...Object.keys(embedders)])];
    const embedding = Object.entries(embedders).map(([name, input]) => [name, { input, output: 0 }]);
    this.#list = new PriceList({ ...models, ...Object.fromEntries(embedding) });
  }

  /** The list prices, under those of the user's file. */
  static async load(overrides?: string): Promise<Prices> {
    return new Prices(overrides === undefined ? priceFile.parse({}) : await readPriceFile(overrides));
  }

  ofCall(model: string, usage: Usage): number | null {
    return this.#list.ofCall(model || this.defaultModel, usage);
  }

  ofEmbedding(embedder: string, tokens: number): number | null {
    const name = this.embedders.includes(embedder) ? embedder : embedder.replace(/^local:.*/, 'local');
    return this.#list.ofEmbedding(name, tokens);
  }
}
