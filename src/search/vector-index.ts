import { inspect, types } from 'node:util';
import { z } from 'zod';
import { VetocacheError } from '../core/errors.js';
import { parse } from '../core/parse.js';
import type { ThreadBudget } from '../core/thread-budget.js';
import { Arranger } from './arranger.js';
import { loadIndex, saveIndex } from './index-file.js';
import { chooseKernel } from './kernels.js';
import { KERNEL_NAMES, type KernelName, MAX_DIMENSIONS } from './layout.js';
import { RowStore } from './row-store.js';
import { Scheduler } from './scheduler.js';
import { availableThreads } from './threads.js';
import type { SearchHit } from './top-k.js';
import { checkVector, checkVectors, type Vector } from './vector.js';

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

export type LoadOptions = Partial<VectorIndexOptions>;

interface Parts {
  store: RowStore;
  scheduler: Scheduler;
  arranger: Arranger;
}

const indexSchema = z.strictObject({
  dimensions: z.int().min(1).max(MAX_DIMENSIONS),
  threads: z.int().min(0).max(1024).default(availableThreads),
  kernel: z.enum(KERNEL_NAMES).optional(),
  maxQueue: z.int().min(1).default(10_000),
  pruning: z.boolean().default(true),
});

const loadSchema = indexSchema.partial({ dimensions: true });

const pathSchema = z.string().min(1);

const addSchema = z.strictObject({ partition: z.string().default('') });

const searchSchema = addSchema.extend({ k: z.int().min(1).default(10), minScore: z.number().default(-1) });

/**
 * Exact cosine search over vectors in memory.
 *
 * @example
 * const index = new VectorIndex({ dimensions: 1536 });
 * index.add(1, embedding);
 * const hits = await index.search(query, { k: 10, minScore: 0.5 });
 */
export class VectorIndex {
  readonly dimensions: number;
  /** The kernel in use. */
  readonly kernel: KernelName;
  #open: Parts | undefined;
  #closing: Promise<unknown> | undefined;
  /** Resolves when every save so far has ended, well or badly. */
  #saves: Promise<unknown> = Promise.resolve();

  constructor(options: VectorIndexOptions);
  /** @internal The cache shares a budget between index and models. Tests treat a small index as a large one. */
  constructor(
    options: VectorIndexOptions,
    budget: ThreadBudget | undefined,
    inlineWork?: number,
    arrangedRows?: number,
  );
  constructor(options: VectorIndexOptions, budget?: ThreadBudget, inlineWork?: number, arrangedRows?: number) {
    const { dimensions, kernel, pruning, ...limits } = parse(indexSchema, options, 'INVALID_OPTIONS', 'index options');
    this.dimensions = dimensions;
    this.kernel = chooseKernel(kernel);
    const store = new RowStore(dimensions, this.kernel, pruning);
    const scheduler = new Scheduler(store, { ...limits, inlineWork }, budget);
    this.#open = { store, scheduler, arranger: new Arranger(store, arrangedRows) };
  }

  /** Opens a file that `save` wrote. If `dimensions` is given, the file must have as many. */
  static async load(path: string, options: LoadOptions = {}): Promise<VectorIndex> {
    const settings = parse(loadSchema, options, 'INVALID_OPTIONS', 'index options');
    let index: VectorIndex | undefined;
    try {
      await loadIndex(parse(pathSchema, path, 'INVALID_VALUE', 'path'), (dimensions) => {
        if ((settings.dimensions ?? dimensions) !== dimensions) {
          const message = `${path} holds vectors of ${dimensions} dimensions, not ${settings.dimensions}`;
          throw new VetocacheError('DIMENSION_MISMATCH', message);
        }
        index = new VectorIndex({ ...settings, dimensions });
        return index.#parts().store;
      });
    } catch (error) {
      await index?.close();
      throw error;
    }
    return index as VectorIndex;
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

  /**
   * As `add` for each id in turn, but if any id or vector is refused, none is stored. `vectors` is an array of them, or
   * one `Float32Array` that holds them end to end.
   */
  addMany(ids: ArrayLike<number>, vectors: readonly Vector[] | Float32Array, options: AddOptions = {}): void {
    const { store } = this.#parts();
    const { partition } = parse(addSchema, options, 'INVALID_OPTIONS', 'add options');
    const checkedIds = checkIds(ids);
    const checked = checkVectors(vectors, checkedIds.length, this.dimensions);
    for (const [at, vector] of checked.entries()) store.add(checkedIds[at] as number, vector, partition);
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

  /** Resolves once the background work that follows writes is done. Searches are exact before then, but slower. */
  async settled(): Promise<void> {
    await this.#parts().arranger.settle();
  }

  /** Writes the index, as it stands at the call, for `load`. A file at `path` is replaced whole or not at all. */
  async save(path: string): Promise<void> {
    const saving = saveIndex(this.#parts().store, parse(pathSchema, path, 'INVALID_VALUE', 'path'), this.#saves);
    this.#saves = saving.catch(() => {});
    await saving;
  }

  /** Finishes the searches and saves already begun, then stops the workers and lets go of the vectors. */
  async close(): Promise<void> {
    this.#closing ??= Promise.all([this.#open?.scheduler.close(), this.#open?.arranger.close(), this.#saves]);
    this.#open = undefined;
    await this.#closing;
  }

  #parts(): Parts {
    if (!this.#open) throw new VetocacheError('CLOSED', 'the index is closed');
    return this.#open;
  }
}

function checkIds(ids: unknown): number[] {
  if (Array.isArray(ids) || types.isTypedArray(ids)) return Array.from(ids as ArrayLike<number>, checkId);
  throw new VetocacheError('INVALID_VALUE', 'the ids must be an array or a typed array');
}

function checkId(id: number): number {
  if (Number.isSafeInteger(id) && id >= 0) return Math.abs(id); // -0 is 0.
  throw new VetocacheError('INVALID_VALUE', `an id must be an integer from 0 to 2^53 - 1, not ${inspect(id)}`);
}
