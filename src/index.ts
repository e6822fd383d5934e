import type { z } from 'zod';
import { cacheOptions } from './core/options.js';
import { parse } from './core/parse.js';
import { type AgentMethods, agentMethods } from './library/agents.js';
import { type AnswerMethods, LibraryAnswers } from './library/answers.js';
import { type AuditMethods, auditMethods } from './library/audit.js';
import { serviceOf } from './library/service-of.js';
import { openService } from './service.js';

export type { ScopeSplit } from './audit/scope-splits.js';
export type { ConsensusScope } from './core/consensus.js';
export { type ErrorCode, VetocacheError } from './core/errors.js';
export type { Embedder } from './core/options.js';
export type { Reason, Status } from './core/reasons.js';
export type * from './library/agents.js';
export type { LookupResult, Outcome, Stats } from './library/answers.js';
export type * from './library/audit.js';
export type { PairExplanation } from './library/explain.js';
export type { InvalidationFilter } from './library/invalidate.js';
export { effectsOfMcpTools, type McpTool } from './library/mcp.js';
export type { CacheRequest } from './library/request.js';

export type Cache = AnswerMethods & AgentMethods & AuditMethods;
export type CacheOptions = z.input<typeof cacheOptions>;

/**
 * @example
 * const cache = await createCache({ store: './cache.db' });
 * const { value } = await cache.wrap({ principal: 'acme', prompt, context: { model } }, () => askModel(prompt));
 */
export async function createCache(options: CacheOptions = {}): Promise<Cache> {
  const service = await openService(parse(cacheOptions, options, 'INVALID_OPTIONS', 'options'));
  const cache = Object.assign(new LibraryAnswers(service), agentMethods(service), auditMethods(service));
  serviceOf.set(cache, service);
  return cache;
}
