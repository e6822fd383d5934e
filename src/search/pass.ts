import { allocateShared, type ViewType } from './arena.js';
import { CACHE_LINE, type Memory, type Pass, type RotatedBlocks, rowStride } from './layout.js';
import type { Partition } from './row-store.js';
import type { Section } from './section.js';
import { TopK } from './top-k.js';

/** Each starts on a cache line: six, and three for each of two bases. */
const MOST_VIEWS = 12;

export interface SearchQuery {
  /** Of length 1, and padded to the row stride. */
  readonly vector: Float32Array;
  readonly k: number;
  readonly minScore: number;
}

/** The shared memory of one pass at a time. It is reused, since a worker would free a fresh one only at its leisure. */
export class PassBuffer {
  #bytes = allocateShared(0);
  #used = 0;

  write(memory: Memory, partition: Partition, queries: readonly SearchQuery[]): Pass {
    const { looseRows, arranged } = partition;
    const { listedBlocks } = partition.plain;
    const bases = [...new Set(arranged.map(({ basis }) => basis as Float32Array))];
    const size = Math.max(1, partition.size);
    const queryFloats = queries.length * rowStride(memory.dimensions);
    const resultDoubles = queries.reduce((sum, { k }) => sum + TopK.doublesFor(Math.min(k, size)), 0);
    const listedNumbers = looseRows.length + listedBlocks.length + listedLength(arranged);
    this.#reset(4 * (listedNumbers + (1 + bases.length) * queryFloats) + 8 * resultDoubles);

    const pass = {
      memory,
      looseRows: this.#take(Int32Array, looseRows.length),
      listedBlocks: this.#take(Int32Array, listedBlocks.length),
      rotated: bases.map((basis) => this.#takeRotated(basis, arranged, queryFloats)),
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

  #takeRotated(basis: Float32Array, arranged: readonly Section[], queryFloats: number): RotatedBlocks {
    const sections = arranged.filter((section) => section.basis === basis);
    const listedBlocks = this.#take(Int32Array, listedLength(sections));
    let start = 0;
    for (const section of sections) {
      listedBlocks.set(section.listedBlocks, start);
      start += section.listedBlocks.length;
    }
    const queries = this.#take(Float32Array, queryFloats);
    return { basis, listedBlocks, queries, progress: this.#take(Int32Array, 3).fill(0) };
  }

  #reset(payloadBytes: number): void {
    const needed = payloadBytes + MOST_VIEWS * CACHE_LINE;
    if (needed > this.#bytes.length) this.#bytes = allocateShared(2 * needed);
    this.#used = 0;
  }

  #take<View>(type: ViewType<View>, length: number): View {
    const view = new type(this.#bytes.buffer, this.#bytes.byteOffset + this.#used, length);
    this.#used += Math.ceil((length * type.BYTES_PER_ELEMENT) / CACHE_LINE) * CACHE_LINE;
    return view;
  }
}

function listedLength(sections: readonly Section[]): number {
  return sections.reduce((sum, { listedBlocks }) => sum + listedBlocks.length, 0);
}

function writeQueries({ queries: vectors, results }: Pass, queries: readonly SearchQuery[], rowCount: number): void {
  let start = 0;
  for (const [position, { vector, k, minScore }] of queries.entries()) {
    vectors.set(vector, position * vector.length);
    start = new TopK(results, start).reset(Math.min(k, rowCount), minScore).end;
  }
}
