import { setImmediate } from 'node:timers/promises';
import { Arranger } from '../../search/arranger.js';
import type { KernelName } from '../../search/layout.js';
import { RowStore } from '../../search/row-store.js';
import { Scheduler } from '../../search/scheduler.js';
import type { SearchHit } from '../../search/top-k.js';
import { checkVector } from '../../search/vector.js';
import { VectorIndex } from '../../search/vector-index.js';
import { type Load, type LoadResult, warmedLoop } from '../load.js';
import type { Supply } from './supply.js';

export const TOP_K = 10;
const FILL_STEP = 2000;
const SETTLE_STEP = 50_000;

export interface Searching {
  /** With 0, every search runs on the calling thread. */
  threads: number;
  minScore: number;
  /** Sends every search to the workers, even one that the index would run inline. */
  pooled?: boolean;
}

/** The parts of a `VectorIndex`, laid open so that one copy of the vectors can be searched in several ways. */
export class Testbed {
  readonly kernel: KernelName;
  readonly #supply: Supply;
  readonly #nextRow: () => Float32Array;
  readonly #store: RowStore;
  readonly #arranger: Arranger;
  readonly #schedulers = new Map<string, Scheduler>();

  constructor(supply: Supply) {
    this.kernel = new VectorIndex({ dimensions: supply.dimensions }).kernel;
    this.#supply = supply;
    this.#nextRow = supply.rows();
    this.#store = new RowStore(supply.dimensions, this.kernel, true);
    this.#arranger = new Arranger(this.#store);
  }

  get size(): number {
    return this.#store.size;
  }

  /** Adds rows up to `size`, or until `shouldStop`, and waits for the index to arrange them. A row's id is its position. */
  async grow(size: number, shouldStop: () => boolean = () => false): Promise<void> {
    let settledSize = this.size;
    while (this.size < size) {
      const end = Math.min(size, this.size + FILL_STEP);
      while (this.size < end) this.#store.add(this.size, checkVector(this.#nextRow(), this.#supply.dimensions), '');
      await setImmediate();
      // As it goes, so that the time this takes counts towards `shouldStop`.
      if (this.size - settledSize > SETTLE_STEP) {
        await this.#arranger.settle();
        settledSize = this.size;
      }
      if (shouldStop()) break;
    }
    await this.#arranger.settle();
  }

  /** Searches for the supply's queries, in turn. */
  searcher({ threads, minScore, pooled = false }: Searching): (turn: number) => Promise<SearchHit[]> {
    const { dimensions, queries } = this.#supply;
    const key = `${threads} ${pooled}`;
    const options = { threads, maxQueue: Infinity, ...(pooled && { inlineWork: 0 }) };
    const scheduler = this.#schedulers.get(key) ?? new Scheduler(this.#store, options);
    this.#schedulers.set(key, scheduler);
    return async (turn) => {
      const query = checkVector(queries[turn % queries.length], dimensions);
      return scheduler.search(query, { k: TOP_K, minScore, partition: '' });
    };
  }

  measure(searching: Searching, loading: Load): Promise<LoadResult> {
    return warmedLoop(loading, this.searcher(searching));
  }

  /** Stops the workers. A later search starts new ones. */
  async rest(): Promise<void> {
    await Promise.all([...this.#schedulers.values()].map((scheduler) => scheduler.close()));
    this.#schedulers.clear();
  }
}
