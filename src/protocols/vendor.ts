import type { JsonObject } from '../core/json.js';

/** A family of APIs that share an upstream and a shape of error. */
export interface Vendor {
  readonly name: 'openai' | 'anthropic';
  errorBody(status: number, code: string, message: string): JsonObject;
}

export const openai: Vendor = {
  name: 'openai',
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
  errorBody: (status, _code, message) => ({
    type: 'error',
    error: { type: ANTHROPIC_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error'), message },
    request_id: null,
  }),
};
