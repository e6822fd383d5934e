import { cpus } from 'node:os';
import { closedLoop } from '../../src/evaluate/load.js';
import { vectorSource } from '../../src/evaluate/synthetic-vectors.js';
import { VectorIndex } from '../../src/search/index.js';
import { availableThreads } from '../../src/search/threads.js';
import { QUERY_COUNT, SERVED_FLOOR } from './dataset.js';
import { printTable, type SuiteOptions } from './measure.js';

const ROWS = 50_000;
const DIMENSIONS = 1536;

/** The batched SIMD path on this host. It needs no Python and writes no file. */
export async function overview({ durationMs, kernel }: SuiteOptions): Promise<void> {
  const rows: (string | number)[][] = [];
  for (const [distribution, floors] of [
    ['natural', [SERVED_FLOOR, 0.85, undefined]],
    ['broad', [SERVED_FLOOR]],
    ['crowded', [0.8]],
  ] as const) {
    const next = vectorSource({ dimensions: DIMENSIONS, distribution });
    const queries = Array.from({ length: QUERY_COUNT }, next);
    const index = new VectorIndex({ dimensions: DIMENSIONS, kernel });
    if (rows.length === 0) {
      console.log(`Exact top 10 of ${ROWS.toLocaleString('en')} × ${DIMENSIONS.toLocaleString('en')}`);
      console.log(
        `${index.kernel} kernel, ${availableThreads()} threads, ${cpus()[0]?.model}, Node ${process.version}\n`,
      );
    }
    for (let id = 0; id < ROWS; id++) index.add(id, next());
    await index.settled();
    for (const minScore of floors) {
      const search = (turn: number): Promise<unknown> =>
        index.search(queries[turn % QUERY_COUNT] as Float32Array, { k: 10, minScore });
      await closedLoop({ clients: 8, durationMs: 500 }, search);
      for (const clients of [1, 64]) {
        const { p50Ms, p99Ms, perSecond } = await closedLoop({ clients, durationMs }, search);
        rows.push([distribution, minScore ?? 'none', clients, p50Ms, p99Ms, perSecond]);
      }
    }
    await index.close();
  }
  printTable(['Vectors', 'minScore', 'Clients', 'p50, ms', 'p99, ms', 'Lookups/s'], rows);
}
