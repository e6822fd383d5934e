import { setTimeout as sleep } from 'node:timers/promises';
import { closedLoop } from '../../src/evaluate/load.js';
import { Random } from '../../src/evaluate/random.js';
import { note, type Report, table } from '../../src/evaluate/report/model.js';
import { median, type Rate, rate } from '../../src/evaluate/statistics.js';
import { generateTraffic } from '../../src/evaluate/traffic/generate.js';
import type { CacheOptions } from '../../src/index.js';
import { type Replica, withReplicas } from './replicas.js';

const REQUESTS = 4000;
const CLIENTS = 16;
const REPLICAS = 4;
const SMALL_CACHE = 300;
const INVALIDATIONS = 50;

/** Deals the same requests out in turn, as a load balancer would. */
async function replay(replicas: Replica[]): Promise<Rate> {
  const { requests } = generateTraffic(REQUESTS, 1);
  let reused = 0;
  await closedLoop({ clients: CLIENTS, count: requests.length }, async (turn) => {
    const { principal, prompt, system, context } = (requests[turn] as (typeof requests)[number]).request;
    const replica = replicas[turn % replicas.length] as Replica;
    if (await replica('ask', { principal, prompt, context: [system, context] })) reused++;
  });
  return rate(reused, REQUESTS);
}

export async function hitRate(store: string, index: CacheOptions['index'] = 'memory'): Promise<Report> {
  const rows = [];
  for (const maxEntries of [100_000, SMALL_CACHE]) {
    const options = { store, index, embedder: 'hashed', maxEntries };
    const alone = await withReplicas(1, options, replay);
    const shared = await withReplicas(REPLICAS, options, replay);
    const apart = await withReplicas(REPLICAS, { ...options, store: 'memory', index: 'memory' }, replay);
    rows.push([maxEntries, alone, shared, `${((100 * shared.k) / alone.k).toFixed(1)}%`, apart]);
  }
  return {
    title: 'Requests that needed no model call',
    blocks: [
      table(['maxEntries', '1 replica', `${REPLICAS} on one store`, 'of 1 replica', `${REPLICAS} unshared`], rows),
      note(`Generated traffic from ${CLIENTS} clients, the hashed embedder, and a model that takes 20 ms.`),
    ],
  };
}

export async function invalidation(store: string, index: CacheOptions['index'] = 'memory'): Promise<Report> {
  const random = new Random(1);
  const delays = await withReplicas(REPLICAS, { store, index, embedder: 'hashed' }, async ([first, ...others]) => {
    const request = { principal: 'acme', prompt: 'What is the capital of Peru?', tags: ['atlas'] };
    const measured: number[] = [];
    while (measured.length < INVALIDATIONS) {
      await first('ask', request);
      await Promise.all(others.map((replica) => replica('awaitStatus', request, 'HIT')));
      // Otherwise each round would start at the same moment of the replicas' polling.
      await sleep(random.below(100));
      const missing = Promise.all(others.map((replica) => replica('awaitStatus', request, 'MISS')));
      const start = await first('invalidate', { tag: 'atlas' });
      measured.push(Math.max(...(await missing)) - start);
    }
    return measured;
  });
  return {
    title: `From an invalidation until the last of ${REPLICAS} replicas misses`,
    blocks: [
      table(
        ['rounds', 'median ms', 'slowest ms'],
        [[INVALIDATIONS, ...[median(delays), Math.max(...delays)].map(Math.round)]],
      ),
    ],
  };
}
