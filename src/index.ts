import type { z } from 'zod';
import { type AgentMethods, agentMethods } from './agent/library.js';
import { type AuditMethods, auditMethods } from './audit/library.js';
import { type AnswerMethods, EngineCache } from './cache/cache.js';
import { cacheOptions } from './core/options.js';
import { parse } from './core/parse.js';
import { openService } from './service.js';

export type * from './agent/library.js';
export type * from './audit/library.js';
export type { LookupResult, Outcome, ScopeSplit, Stats } from './cache/cache.js';
export type { PairExplanation } from './cache/explain.js';
export type { CacheRequest, InvalidationFilter } from './cache/library-request.js';
export { type ErrorCode, VetocacheError } from './core/errors.js';
export type { Embedder } from './core/options.js';
export type { Reason, Status } from './core/reasons.js';

export type Cache = AnswerMethods & AgentMethods & AuditMethods;
export type CacheOptions = z.input<typeof cacheOptions>;

/**
 * @example
 * const cache = await createCache({ store: './cache.db' });
 * const { value } = await cache.wrap({ principal: 'acme', prompt, context: { model } }, () => askModel(prompt));
 */
export async function createCache(options: CacheOptions = {}): Promise<Cache> {
  const service = await openService(parse(cacheOptions, options, 'INVALID_OPTIONS', 'options'));
  return Object.assign(new EngineCache(service), agentMethods(service), auditMethods(service));
}
