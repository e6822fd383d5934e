import type { ThreadBudget } from '../core/thread-budget.js';
import { scan } from './kernels.js';
import type { Pass } from './layout.js';
import { PassBuffer, type SearchQuery } from './pass.js';
import { Pool } from './pool.js';
import type { Partition, RowStore } from './row-store.js';
import { readHits, type SearchHit } from './top-k.js';

/** The longest that the calling thread works on a pass that it shares with the pool. */
const HELPING_MS = 1;
/** A worker's last piece takes far less, unless the worker has lost its core. */
const LAST_PIECE_MS = 0.1;

/** Runs passes: on the calling thread, in the pool, or on both. */
export class Runner {
  busyThreads = 0;
  readonly #store: RowStore;
  readonly #pool: Pool;
  readonly #budget: ThreadBudget | undefined;
  readonly #onThreadsFree: () => void;
  readonly #spareBuffers: PassBuffer[] = [];

  constructor(store: RowStore, threads: number, budget: ThreadBudget | undefined, onThreadsFree: () => void) {
    this.#store = store;
    this.#pool = new Pool(threads);
    this.#budget = budget;
    this.#onThreadsFree = onThreadsFree;
  }

  inline(partition: Partition, queries: readonly SearchQuery[]): SearchHit[][] {
    const buffer = this.#spareBuffers.pop() ?? new PassBuffer();
    const pass = buffer.write(this.#store.memory, partition, queries);
    scan(pass, Infinity);
    this.#spareBuffers.push(buffer);
    return readHits(pass);
  }

  pooled(partition: Partition, queries: readonly SearchQuery[], mostThreads: number): Promise<SearchHit[][]> {
    return this.#withThreads(mostThreads, (threads) => this.#shared(partition, queries, (enlist) => enlist(threads)));
  }

  /**
   * The calling thread stands in for one of the workers, for a while. If that is long enough, the answer has waited
   * for no thread to wake, which takes as long as scanning thousands of rows.
   */
  helped(partition: Partition, queries: readonly SearchQuery[], mostThreads: number): Promise<SearchHit[][]> {
    return this.#withThreads(mostThreads, (threads) =>
      this.#shared(partition, queries, async (enlist, pass) => {
        const others = enlist(threads - 1);
        if (!scan(pass, HELPING_MS)) await Promise.all([others, enlist(1)]);
        else if (!workersFinishSoon(pass)) await others;
      }),
    );
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  #withThreads<Result>(most: number, work: (threads: number) => Promise<Result>): Promise<Result> {
    if (!this.#budget) return work(most);
    // Counted as busy meanwhile, so that later searches gather into one batch.
    this.busyThreads += most;
    return this.#budget.run(1, most, (threads) => {
      this.busyThreads -= most;
      return work(threads);
    });
  }

  /** `read` settles when all rows are read. Workers that came too late to find any may hold the pass for longer. */
  async #shared(
    partition: Partition,
    queries: readonly SearchQuery[],
    read: (enlist: (workerCount: number) => Promise<void>, pass: Pass) => Promise<void>,
  ): Promise<SearchHit[][]> {
    const buffer = this.#spareBuffers.pop() ?? new PassBuffer();
    const pass = buffer.write(this.#store.memory, partition, queries);
    const leave = this.#store.readers.enter();
    const shifts: Promise<unknown>[] = [];
    const enlist = (workerCount: number): Promise<void> => {
      const shift = this.#occupy(pass, workerCount);
      shifts.push(Promise.allSettled([shift]));
      return shift;
    };
    try {
      await read(enlist, pass);
      return readHits(pass);
    } finally {
      void Promise.all(shifts).then(() => {
        leave();
        this.#spareBuffers.push(buffer);
      });
    }
  }

  async #occupy(pass: Pass, workerCount: number): Promise<void> {
    if (workerCount === 0) return;
    this.busyThreads += workerCount;
    try {
      await this.#pool.run(pass, workerCount);
    } finally {
      this.busyThreads -= workerCount;
      this.#onThreadsFree();
    }
  }
}

function workersFinishSoon({ scanning }: Pass): boolean {
  const giveUpAt = performance.now() + LAST_PIECE_MS;
  while (Atomics.load(scanning, 0) > 0) if (performance.now() > giveUpAt) return false;
  return true;
}
