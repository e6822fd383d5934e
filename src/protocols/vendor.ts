import type { JsonObject } from '../core/json.js';

/** A family of APIs that share an upstream and a shape of error. */
export interface Vendor {
  readonly name: 'openai' | 'anthropic';
  /** What may stand before the path of one of its APIs, in Fastify's notation. */
  readonly pathPrefixes: readonly string[];
  errorBody(status: number, code: string, message: string): JsonObject;
}

export const openai: Vendor = {
  name: 'openai',
  pathPrefixes: ['/v1', '/openai', '/openai/v1', '/openai/deployments/:deployment'],
  errorBody: (status, code, message) => ({
    error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code },
  }),
};

const ANTHROPIC_TYPES: Record<number, string> = {
  404: 'not_found_error',
  413: 'request_too_large',
  503: 'overloaded_error',
  504: 'timeout_error',
};

export const anthropic: Vendor = {
  name: 'anthropic',
  pathPrefixes: ['/v1'],
  errorBody: (status, _code, message) => ({
    type: 'error',
    error: { type: ANTHROPIC_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error'), message },
    request_id: null,
  }),
};
