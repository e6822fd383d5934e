import type { Service } from '../service.js';

/** What stands behind each cache that `createCache` has made, for the adapters and `cacheFetch`. */
export const serviceOf = new WeakMap<object, Service>();
