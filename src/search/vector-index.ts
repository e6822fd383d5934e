import { inspect } from 'node:util';
import { z } from 'zod';
import { VetocacheError } from '../core/errors.js';
import { parse } from '../core/parse.js';
import type { ThreadBudget } from '../core/thread-budget.js';
import { chooseKernel } from './kernels.js';
import { KERNEL_NAMES, type KernelName, MAX_DIMENSIONS } from './layout.js';
import { RowStore } from './row-store.js';
import { Scheduler } from './scheduler.js';
import { availableThreads } from './threads.js';
import type { SearchHit } from './top-k.js';
import { checkVector, type Vector } from './vector.js';

export interface VectorIndexOptions {
  dimensions: number;
  /** Worker threads; by default the cores available. With 0, every search runs on the calling thread. */
  threads?: number;
  /** By default the fastest that this CPU can run. */
  kernel?: KernelName;
  /** How many searches may wait before `search` rejects with `QUEUE_FULL`; 10,000 by default. */
  maxQueue?: number;
  /** `false` keeps no int8 copy: the same results in less memory, several times slower. */
  pruning?: boolean;
}

export interface AddOptions {
  partition?: string;
}

export interface SearchOptions {
  /** The most hits to return; 10 by default. */
  k?: number;
  /** The lowest cosine to return. The higher it is, the faster the search. */
  minScore?: number;
  partition?: string;
}

const indexSchema = z.strictObject({
  dimensions: z.int().min(1).max(MAX_DIMENSIONS),
  threads: z.int().min(0).max(1024).default(availableThreads),
  kernel: z.enum(KERNEL_NAMES).optional(),
  maxQueue: z.int().min(1).default(10_000),
  pruning: z.boolean().default(true),
});

const addSchema = z.strictObject({ partition: z.string().default('') });

const searchSchema = addSchema.extend({ k: z.int().min(1).default(10), minScore: z.number().default(-1) });

/**
 * Exact cosine search over vectors in memory.
 *
 * @example
 * const index = new VectorIndex({ dimensions: 1536 });
 * index.add(1, embedding);
 * const hits = await index.search(query, { k: 10, minScore: 0.85 });
 */
export class VectorIndex {
  readonly dimensions: number;
  /** The kernel in use. */
  readonly kernel: KernelName;
  #open: { store: RowStore; scheduler: Scheduler } | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: VectorIndexOptions);
  /** @internal The cache shares a budget between index and models. Tests send small searches to the pool. */
  constructor(options: VectorIndexOptions, budget: ThreadBudget | undefined, inlineWork?: number);
  constructor(options: VectorIndexOptions, budget?: ThreadBudget, inlineWork?: number) {
    const { dimensions, kernel, pruning, ...limits } = parse(indexSchema, options, 'INVALID_OPTIONS', 'index options');
    this.dimensions = dimensions;
    this.kernel = chooseKernel(kernel);
    const store = new RowStore(dimensions, this.kernel, pruning);
    this.#open = { store, scheduler: new Scheduler(store, { ...limits, inlineWork }, budget) };
  }

  /** The number of vectors, over all partitions. */
  get size(): number {
    return this.#open?.store.size ?? 0;
  }

  /** Stores a normalised copy of the vector. An id that is present, in any partition, is replaced. */
  add(id: number, vector: Vector, options: AddOptions = {}): void {
    const { store } = this.#parts();
    const { partition } = parse(addSchema, options, 'INVALID_OPTIONS', 'add options');
    store.add(checkId(id), checkVector(vector, this.dimensions), partition);
  }

  /** Returns whether the id was present. */
  remove(id: number): boolean {
    return this.#parts().store.remove(checkId(id));
  }

  /**
   * The `k` nearest vectors of one partition, best first and equal scores by id. The result is exact for the index as
   * it stood at one moment between the call and its answer.
   */
  async search(query: Vector, options: SearchOptions = {}): Promise<SearchHit[]> {
    const { scheduler } = this.#parts();
    const settings = parse(searchSchema, options, 'INVALID_OPTIONS', 'search options');
    return scheduler.search(checkVector(query, this.dimensions, 'the query'), settings);
  }

  /** Answers the searches already made, then stops the workers and lets go of the vectors. */
  async close(): Promise<void> {
    this.#closing ??= this.#open?.scheduler.close();
    this.#open = undefined;
    await this.#closing;
  }

  #parts(): { store: RowStore; scheduler: Scheduler } {
    if (!this.#open) throw new VetocacheError('CLOSED', 'the index is closed');
    return this.#open;
  }
}

function checkId(id: number): number {
  if (Number.isSafeInteger(id) && id >= 0) return Math.abs(id); // -0 is 0.
  throw new VetocacheError('INVALID_VALUE', `an id must be an integer from 0 to 2^53 - 1, not ${inspect(id)}`);
}
