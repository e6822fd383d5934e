import { setImmediate } from 'node:timers/promises';
import type * as Usearch from 'usearch';
import { type Load, type LoadResult, warmedLoop } from '../load.js';
import { type Rate, rate, sum } from '../statistics.js';
import type { Pace } from './pace.js';
import type { Supply } from './supply.js';
import type { Target } from './target.js';
import { Testbed, TOP_K } from './testbed.js';

export const LEAST_RECALL = 0.99;
/** How many candidates the graph search keeps (its `ef`). More find more, and take longer. */
const EXPANSIONS = [16, 32, 64, 128, 256, 512];
const RECALL_QUERIES = 300;
const BUILD_STEP = 250;
const TIME = { building: 1 / 6, each: 1 / 80 };

export interface Contender {
  singleMs: number;
  loaded: LoadResult;
}

/** HNSW and exact search, on the same vectors and threads. */
export interface HnswTrial {
  /** As many as HNSW could index in its time. */
  entries: number;
  buildSeconds: number;
  expansion: number;
  /** Of the candidates that exact search gives, those that HNSW finds too. */
  recall: Rate;
  hnsw: Contender;
  exact: Contender;
}

async function build(
  usearch: typeof Usearch,
  supply: Supply,
  { threads }: Target,
  most: number,
  pace: Pace,
): Promise<Usearch.Index> {
  const { Index, MetricKind, ScalarKind } = usearch;
  const index = new Index(supply.dimensions, MetricKind.Cos, ScalarKind.F32, 16, 128, EXPANSIONS[0]);
  const nextRow = supply.rows();
  const timeIsUp = pace.allow(TIME.building);
  do {
    pace.announce('Building an HNSW index to compare with');
    const first = index.size();
    const keys = BigUint64Array.from({ length: Math.min(BUILD_STEP, most - first) }, (_, at) => BigInt(first + at));
    // Threads that race to link the first rows leave some unreachable, at any expansion.
    // So those go in singly, but with the same `threads`, since USearch reserves room for searches by that number.
    if (first === 0) for (const key of keys) index.add(key, nextRow(), threads);
    else index.add(keys, Array.from(keys, nextRow), threads);
    await setImmediate();
  } while (index.size() < most && !timeIsUp());
  return index;
}

/** The least expansion that reaches the recall, or else the greatest. A query under the floor counts its nearest row. */
async function tune(
  index: Usearch.Index,
  bed: Testbed,
  supply: Supply,
  target: Target,
): Promise<Pick<HnswTrial, 'expansion' | 'recall'>> {
  const queries = supply.queries.slice(0, RECALL_QUERIES);
  const search = bed.searcher({ threads: target.threads, minScore: -1 });
  const nearest = await Promise.all(queries.map((_, turn) => search(turn)));
  const wanted = nearest.map((hits) => hits.filter(({ score }, rank) => rank === 0 || score >= target.minSimilarity));
  let tuned = { expansion: 0, recall: rate(0, 0) };
  for (const expansion of EXPANSIONS) {
    const found = wanted.map((hits, turn) => {
      // USearch fixes its expansion when an index is made, but never keeps fewer candidates than it is asked for.
      const { distances } = index.search(queries[turn] as Float32Array, expansion, 1);
      // By score and not by id, since rows that tie are equally right.
      const lowest = (hits.at(-1)?.score ?? 1) - 1e-5;
      return Math.min(hits.length, distances.slice(0, TOP_K).filter((distance) => 1 - distance >= lowest).length);
    });
    tuned = { expansion, recall: rate(sum(found), sum(wanted.map((hits) => hits.length))) };
    if ((tuned.recall.value ?? 0) >= LEAST_RECALL) break;
  }
  return tuned;
}

/** USearch has no queue, so it is given the clients' queries as one batch, which is the best case for it. */
async function measureHnsw(
  index: Usearch.Index,
  { queries }: Supply,
  expansion: number,
  threads: number,
  { clients, durationMs }: Load,
): Promise<LoadResult> {
  const batches = await warmedLoop({ clients: 1, durationMs }, (turn) => {
    const batch = Array.from({ length: clients }, (_, at) => queries[(turn * clients + at) % queries.length]);
    index.search(batch as Float32Array[], expansion, Math.min(threads, clients));
  });
  return { ...batches, count: batches.count * clients, perSecond: batches.perSecond * clients };
}

/** Null where the `usearch` package does not load. */
export async function tryHnsw(
  supply: Supply,
  target: Target,
  mostEntries: number,
  pace: Pace,
): Promise<HnswTrial | null> {
  const usearch = await import('usearch').catch(() => undefined);
  if (!usearch) return null;
  const startedAt = performance.now();
  const index = await build(usearch, supply, target, mostEntries, pace);
  const buildSeconds = (performance.now() - startedAt) / 1000;

  pace.announce('Comparing exact search with HNSW');
  const { threads, concurrency, minSimilarity: minScore } = target;
  const contend = async (measure: (loading: Load) => Promise<LoadResult>): Promise<Contender> => ({
    singleMs: (await measure({ clients: 1, durationMs: pace.ms(TIME.each) })).p50Ms,
    loaded: await measure({ clients: concurrency, durationMs: pace.ms(TIME.each) }),
  });
  const bed = new Testbed(supply);
  try {
    await bed.grow(index.size());
    const tuned = await tune(index, bed, supply, target);
    const hnsw = await contend((loading) => measureHnsw(index, supply, tuned.expansion, threads, loading));
    const exact = await contend((loading) => bed.measure({ threads, minScore }, loading));
    return { entries: bed.size, buildSeconds, ...tuned, hnsw, exact };
  } finally {
    await bed.rest();
  }
}
