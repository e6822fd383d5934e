import type { ServerResponse } from 'node:http';
import type { Notify } from '../core/breaker.js';
import { VetocacheError } from '../core/errors.js';
import type { Vendor } from '../protocols/vendor.js';

/** A fault that the proxy reports itself, as opposed to an upstream's error, which it relays. */
export class HttpError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.status = status;
    this.code = code;
  }
}

const STATUS_BY_CODE: Partial<Record<VetocacheError['code'], number>> = {
  INVALID_REQUEST: 400,
  INVALID_VALUE: 400,
  INVALID_OPTIONS: 400,
  NOT_FOUND: 404,
  STORE_UNAVAILABLE: 503,
  MODEL_UNAVAILABLE: 503,
  QUEUE_FULL: 503,
  TIMEOUT: 503,
  CLOSED: 503,
};

/** Nothing, if the error is a bug rather than something that a caller can act on. */
export function asHttpError(error: unknown): HttpError | undefined {
  if (error instanceof HttpError) return error;
  if (error instanceof VetocacheError) {
    const status = STATUS_BY_CODE[error.code];
    return status ? new HttpError(status, error.code.toLowerCase(), error.message) : undefined;
  }
  // Fastify's own errors carry a status.
  const { statusCode = 500, message = '' } = (error ?? {}) as { statusCode?: number; message?: string };
  return statusCode < 500 ? new HttpError(statusCode, 'invalid_request', message) : undefined;
}

/** Answers in the calling API's own shape. A response that has begun can only be broken off. */
function sendError(response: ServerResponse, vendor: Vendor, { status, code, message }: HttpError): void {
  if (response.headersSent) {
    response.destroy();
    return;
  }
  const body = JSON.stringify(vendor.errorBody(status, code, `vetocache: ${message}`));
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(body),
    ...(status === 503 && { 'retry-after': '1' }),
  });
  response.end(body);
}

/** Answers with whatever was thrown. Of a bug, only the operator hears the details. */
export function sendFailure(response: ServerResponse, vendor: Vendor, error: unknown, notify: Notify): void {
  const known = asHttpError(error);
  if (!known) notify(`a request failed: ${error instanceof Error ? error.stack : error}`);
  sendError(response, vendor, known ?? new HttpError(500, 'internal_error', 'internal error'));
}
