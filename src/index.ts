import type { z } from 'zod';
import { type Cache, EngineCache } from './cache/cache.js';
import { openEngine } from './cache/engine.js';
import { cacheOptions } from './core/options.js';
import { parse } from './core/parse.js';

export type { Cache, LookupResult, Outcome, Stats } from './cache/cache.js';
export type { PairExplanation } from './cache/explain.js';
export type { CacheRequest, InvalidationFilter } from './cache/library-request.js';
export { type ErrorCode, VetocacheError } from './core/errors.js';
export type { Embedder } from './core/options.js';
export type { Reason, Status } from './core/reasons.js';

export type CacheOptions = z.input<typeof cacheOptions>;

/**
 * @example
 * const cache = await createCache({ store: './cache.db' });
 * const { value } = await cache.wrap({ principal: 'acme', prompt, context: { model } }, () => askModel(prompt));
 */
export async function createCache(options: CacheOptions = {}): Promise<Cache> {
  return new EngineCache(await openEngine(parse(cacheOptions, options, 'INVALID_OPTIONS', 'options')));
}
