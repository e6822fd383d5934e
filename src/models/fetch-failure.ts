import { messageOf } from '../core/errors.js';

/** `fetch` says only "fetch failed", and keeps what went wrong as the cause. */
export function fetchFailure(error: unknown): string {
  const cause = error instanceof TypeError && error.cause ? messageOf(error.cause) : '';
  return cause || messageOf(error);
}
