import { allocateShared, type ViewType } from './arena.js';
import { CACHE_LINE, type Memory, type Pass, rowStride } from './layout.js';
import type { Partition } from './row-store.js';
import { TopK } from './top-k.js';

export interface Query {
  /** Of length 1, and padded to the row stride. */
  readonly vector: Float32Array;
  readonly k: number;
  readonly minScore: number;
}

/** The shared memory of one pass at a time. It is reused, since a worker would free a fresh one only at its leisure. */
export class PassBuffer {
  #bytes = allocateShared(0);
  #used = 0;

  write(memory: Memory, partition: Partition, queries: readonly Query[]): Pass {
    const { looseRows, listedBlocks } = partition;
    const size = Math.max(1, partition.size);
    const queryFloats = queries.length * rowStride(memory.dimensions);
    const resultDoubles = queries.reduce((sum, { k }) => sum + TopK.doublesFor(Math.min(k, size)), 0);
    this.#reset(4 * (looseRows.length + listedBlocks.length + queryFloats) + 8 * resultDoubles);

    const pass = {
      memory,
      looseRows: this.#take(Int32Array, looseRows.length),
      listedBlocks: this.#take(Int32Array, listedBlocks.length),
      claimed: this.#take(Int32Array, 2).fill(0),
      scanning: this.#take(Int32Array, 1).fill(0),
      queries: this.#take(Float32Array, queryFloats),
      results: this.#take(Float64Array, resultDoubles),
    };
    pass.looseRows.set(looseRows);
    pass.listedBlocks.set(listedBlocks);
    writeQueries(pass, queries, size);
    return pass;
  }

  #reset(payloadBytes: number): void {
    const needed = payloadBytes + 7 * CACHE_LINE;
    if (needed > this.#bytes.length) this.#bytes = allocateShared(2 * needed);
    this.#used = 0;
  }

  #take<View>(type: ViewType<View>, length: number): View {
    const view = new type(this.#bytes.buffer, this.#bytes.byteOffset + this.#used, length);
    this.#used += Math.ceil((length * type.BYTES_PER_ELEMENT) / CACHE_LINE) * CACHE_LINE;
    return view;
  }
}

function writeQueries({ queries: vectors, results }: Pass, queries: readonly Query[], rowCount: number): void {
  let start = 0;
  for (const [position, { vector, k, minScore }] of queries.entries()) {
    vectors.set(vector, position * vector.length);
    start = new TopK(results, start).reset(Math.min(k, rowCount), minScore).end;
  }
}
