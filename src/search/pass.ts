import { allocateShared, type ViewType } from './arena.js';
import { CACHE_LINE, type KernelName, type Memory, type Pass, rowStride } from './layout.js';
import type { Partition } from './row-store.js';

export interface SearchHit {
  id: number;
  /** Cosine similarity, from -1 to 1. */
  score: number;
}

export interface Query {
  /** Of length 1, and padded to the row stride. */
  readonly vector: Float32Array;
  readonly k: number;
  readonly minScore: number;
}

// The fields of `top_k` in native/top_k.h, in doubles.
const K = 0;
const FLOOR = 1;
const COUNT = 2;
const LOCK = 3;
const HEADER = 4;

/** The shared memory of one pass at a time. It is reused, since a worker would free a fresh one only at its leisure. */
export class PassBuffer {
  #bytes = allocateShared(0);
  #used = 0;

  write(kernel: KernelName, memory: Memory, partition: Partition, queries: readonly Query[]): Pass {
    const { looseRows, listedBlocks, size } = partition;
    const queryFloats = queries.length * rowStride(memory.dimensions);
    const resultDoubles = queries.reduce((sum, { k }) => sum + HEADER + 2 * Math.min(k, size), 0);
    this.#reset(4 * (looseRows.length + listedBlocks.length + queryFloats) + 8 * resultDoubles);

    const pass = {
      kernel,
      memory,
      looseRows: this.#take(Int32Array, looseRows.length),
      listedBlocks: this.#take(Int32Array, listedBlocks.length),
      claimed: this.#take(Int32Array, 2).fill(0),
      queries: this.#take(Float32Array, queryFloats),
      results: this.#take(Float64Array, resultDoubles),
    };
    pass.looseRows.set(looseRows);
    pass.listedBlocks.set(listedBlocks);
    writeQueries(pass, queries, size);
    return pass;
  }

  #reset(payloadBytes: number): void {
    const needed = payloadBytes + 6 * CACHE_LINE;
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
    const room = Math.min(k, rowCount);
    results[start + K] = room;
    results[start + FLOOR] = minScore;
    results[start + COUNT] = 0;
    results[start + LOCK] = 0;
    start += HEADER + 2 * room;
  }
}

/** The hits of each query of a finished pass, best first. */
export function readHits({ results }: Pass): SearchHit[][] {
  const all: SearchHit[][] = [];
  for (let start = 0; start < results.length; start += HEADER + 2 * (results[start + K] as number)) {
    const hits: SearchHit[] = [];
    const end = start + HEADER + 2 * (results[start + COUNT] as number);
    for (let at = start + HEADER; at < end; at += 2) {
      hits.push({ id: results[at] as number, score: results[at + 1] as number });
    }
    all.push(hits.sort((a, b) => b.score - a.score || a.id - b.id));
  }
  return all;
}
