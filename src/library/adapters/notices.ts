import type { Notify } from '../../core/breaker.js';

/** Where each open cache sends its notices, so that its adapters can send theirs the same way. */
export const noticesOf = new WeakMap<object, Notify>();
