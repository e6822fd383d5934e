// A cache in a process of its own, which `startReplica` drives.

import { setTimeout as sleep } from 'node:timers/promises';
import { closedLoop } from '../../src/evaluate/load.js';
import { vectorSource } from '../../src/evaluate/synthetic-vectors.js';
import {
  type Cache,
  type CacheOptions,
  type CacheRequest,
  createCache,
  type InvalidationFilter,
} from '../../src/index.js';

const MODEL_LATENCY_MS = 20;
const ANSWER = 'An answer of about a thousand characters. '.repeat(24);
const CONCURRENT_WRITES = 64;

export interface Probe {
  request: CacheRequest & { principal: string };
  /** The right one, whether or not it is stored. */
  answer: string;
}

export interface Probed {
  principal: string;
  outcome: 'hit' | 'wrong' | 'miss' | 'bypass';
  ms: number;
}

let cache: Cache;
let nextVector: (() => Float32Array) | undefined;
let serial = 0;

/** One clock for all processes of this host. */
const nowMs = (): number => Number(process.hrtime.bigint()) / 1e6;

const actions = {
  /** Gives the milliseconds until it can serve. */
  async open(options: CacheOptions): Promise<number> {
    const start = nowMs();
    cache = await createCache({ threads: 1, ...options });
    return nowMs() - start;
  },

  /** Gives the milliseconds until it has served the request. */
  async openUntilHit(options: CacheOptions, request: CacheRequest): Promise<number> {
    const start = nowMs();
    await actions.open(options);
    return (await actions.awaitStatus(request, 'HIT')) - start;
  },

  async probe(probes: Probe[]): Promise<Probed[]> {
    const results: Probed[] = [];
    for (const { request, answer } of probes) {
      const start = nowMs();
      const { status, value } = await cache.lookup(request);
      const ms = nowMs() - start;
      const unserved = status === 'BYPASS' ? 'bypass' : 'miss';
      const outcome = status !== 'HIT' ? unserved : value === answer ? 'hit' : 'wrong';
      results.push({ principal: request.principal, outcome, ms });
    }
    return results;
  },

  /** Says whether the request needed no model call of its own. */
  async ask(request: CacheRequest): Promise<boolean> {
    const { status } = await cache.wrap(request, () => sleep(MODEL_LATENCY_MS, ANSWER));
    return status === 'HIT' || status === 'COALESCED';
  },

  /** Gives the time of the first lookup that has this status. */
  async awaitStatus(request: CacheRequest, status: 'HIT' | 'MISS'): Promise<number> {
    while ((await cache.lookup(request)).status !== status) await sleep(1);
    return nowMs();
  },

  /** Gives the time of the call. */
  async invalidate(filter: InvalidationFilter): Promise<number> {
    const start = nowMs();
    await cache.invalidate(filter);
    return start;
  },

  /** Asks new questions. With `search` each goes through the whole pipeline; without, it is only stored. */
  async fill(count: number, dimensions: number, search: boolean): Promise<void> {
    nextVector ??= vectorSource({ dimensions, distribution: 'broad' });
    await closedLoop({ clients: CONCURRENT_WRITES, count }, () => {
      const prompt = `What is the meaning of error ${serial++}?`;
      const request = { principal: `tenant ${Math.floor(serial / 2500)}`, prompt, vector: nextVector?.() };
      return search ? cache.wrap(request, () => ANSWER) : cache.set(request, ANSWER);
    });
  },

  async usage(): Promise<{ entries: number; rss: number; heap: number }> {
    // Buffers are freed a while after the collection that finds them dead.
    for (let round = 0; round < 3; round++) await sleep(50, globalThis.gc?.());
    const { rss, heapUsed } = process.memoryUsage();
    return { entries: cache?.stats().entries ?? 0, rss, heap: heapUsed };
  },

  close: (): Promise<void> => cache.close(),
};

export type Actions = typeof actions;

process.on('message', async ([id, name, parameters]: [number, keyof Actions, unknown[]]) => {
  process.send?.([id, await Reflect.apply(actions[name], undefined, parameters)]);
});
process.on('disconnect', () => process.exit());
process.send?.([]);
