import { z } from 'zod';
import type { Usage } from '../../core/entry.js';
import { messageOf, VetocacheError } from '../../core/errors.js';
import { packagePath } from '../../core/package-path.js';
import { parse } from '../../core/parse.js';
import { readText } from '../text-file.js';

const MILLION = 1e6;
const SNAPSHOT_DATE = /-\d{4}-?\d\d-?\d\d$/;

const dollarsPerMillionTokens = z.number().nonnegative();
const priceFile = z.strictObject({
  /** The model of requests that name none. */
  defaultModel: z.string().optional(),
  models: z
    .record(z.string(), z.strictObject({ input: dollarsPerMillionTokens, output: dollarsPerMillionTokens }))
    .default({}),
  embedders: z.record(z.string(), dollarsPerMillionTokens).default({}),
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
  readonly #models: Map<string, { input: number; output: number }>;
  readonly #embedders: Map<string, number>;

  private constructor(files: PriceFile[]) {
    this.defaultModel = files.findLast((file) => file.defaultModel)?.defaultModel ?? '';
    this.#models = new Map(files.flatMap((file) => Object.entries(file.models)));
    this.#embedders = new Map(files.flatMap((file) => Object.entries(file.embedders)));
  }

  /** The bundled prices, under those of the user's file. */
  static async load(overrides?: string): Promise<Prices> {
    const paths = [packagePath('data', 'prices.json'), ...(overrides === undefined ? [] : [overrides])];
    return new Prices(await Promise.all(paths.map(readPriceFile)));
  }

  get embedders(): string[] {
    return [...this.#embedders.keys()];
  }

  ofCall(model: string, { inputTokens, outputTokens }: Usage): number | null {
    const price = this.#models.get(model || this.defaultModel) ?? this.#models.get(model.replace(SNAPSHOT_DATE, ''));
    return price ? (price.input * inputTokens + price.output * outputTokens) / MILLION : null;
  }

  ofEmbedding(embedder: string, tokens: number): number | null {
    const price = this.#embedders.get(embedder) ?? this.#embedders.get(embedder.replace(/^local:.*/, 'local'));
    return price === undefined ? null : (price * tokens) / MILLION;
  }
}
