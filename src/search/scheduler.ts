import { VetocacheError } from '../core/errors.js';
import { scan } from './kernels.js';
import { BLOCK_ROWS, type KernelName, MAX_BATCH } from './layout.js';
import { PassBuffer, type Query } from './pass.js';
import { Pool } from './pool.js';
import type { Partition, RowStore } from './row-store.js';
import { readHits, type SearchHit } from './top-k.js';

// Work is counted in bytes scanned, were nothing pruned. docs/performance.md has the measurements behind these.
/** So little that queueing it would cost more. */
const TRIVIAL_WORK = 200_000;
/** The most that the calling thread takes on in one turn of the event loop. */
const INLINE_WORK = 8_000_000;
/** What it costs the calling thread to hand a pass to one more worker. */
const HANDOVER_WORK = 1_500_000;
/** A further query in a batch finds the rows in cache already. */
const SHARED_READ_DISCOUNT = 0.25;

export interface SchedulerOptions {
  readonly kernel: KernelName;
  readonly threads: number;
  readonly maxQueue: number;
  /** 0 sends every search to the pool, for tests and for measuring the crossover. */
  readonly inlineWork?: number;
}

interface Request extends Query {
  resolve(hits: SearchHit[]): void;
  reject(error: unknown): void;
}

/** Decides when and where searches run. Those that wait for the same partition share one pass over it. */
export class Scheduler {
  readonly #store: RowStore;
  readonly #options: Required<SchedulerOptions>;
  readonly #pool: Pool;
  /** By partition, the longest waiting first. */
  readonly #waiting = new Map<string, Request[]>();
  readonly #spareBuffers: PassBuffer[] = [];
  #waitingCount = 0;
  #busyThreads = 0;
  #flushScheduled = false;
  #onIdle: (() => void) | undefined;

  constructor(store: RowStore, options: SchedulerOptions) {
    this.#store = store;
    this.#options = { inlineWork: options.threads === 0 ? Infinity : INLINE_WORK, ...options };
    this.#pool = new Pool(options.threads);
  }

  search(query: Query, partitionName: string): SearchHit[] | Promise<SearchHit[]> {
    const partition = this.#store.partition(partitionName);
    if (!partition) return [];
    const { inlineWork, maxQueue } = this.#options;
    if (this.#workOf(partition, 1) <= Math.min(TRIVIAL_WORK, inlineWork)) {
      return this.#scanInline(partition, [query])[0] as SearchHit[];
    }
    if (this.#waitingCount >= maxQueue) {
      throw new VetocacheError('QUEUE_FULL', `${maxQueue} searches are waiting already; slow down, or raise maxQueue`);
    }
    return new Promise((resolve, reject) => {
      const request = { ...query, resolve, reject };
      const queue = this.#waiting.get(partitionName);
      if (queue) queue.push(request);
      else this.#waiting.set(partitionName, [request]);
      this.#waitingCount++;
      this.#scheduleFlush();
    });
  }

  /** Finishes the searches already accepted, then stops the workers. */
  async close(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
      this.#scheduleFlush();
    });
    await this.#pool.close();
  }

  /** At the end of this turn of the event loop, so that everything that arrives in it shares the pass. */
  #scheduleFlush(): void {
    if (this.#flushScheduled) return;
    this.#flushScheduled = true;
    setImmediate(() => {
      this.#flushScheduled = false;
      this.#flush();
      if (this.#waitingCount === 0 && this.#busyThreads === 0) this.#onIdle?.();
    });
  }

  #flush(): void {
    const { threads, inlineWork } = this.#options;
    let inlineBudget = inlineWork;
    for (const [name, queue] of this.#waiting) {
      const partition = this.#store.partition(name);
      const work = partition ? this.#workOf(partition, Math.min(queue.length, MAX_BATCH)) : 0;
      if (!partition) {
        for (const request of this.#takeBatch(name, queue)) request.resolve([]);
      } else if (work <= inlineBudget) {
        inlineBudget -= work;
        const batch = this.#takeBatch(name, queue);
        void settle(batch, () => this.#scanInline(partition, batch));
      } else if (this.#busyThreads < threads) {
        const batch = this.#takeBatch(name, queue);
        // n workers take work / n, after n handovers.
        const workerCount = Math.min(threads, Math.ceil(Math.sqrt(work / HANDOVER_WORK)));
        void settle(batch, () => this.#scanPooled(partition, batch, workerCount));
      } else if (work <= inlineWork) {
        this.#scheduleFlush();
      }
    }
  }

  /** What does not fit goes to the back, so that one busy partition cannot starve the others. */
  #takeBatch(name: string, queue: Request[]): Request[] {
    const batch = queue.splice(0, MAX_BATCH);
    this.#waitingCount -= batch.length;
    this.#waiting.delete(name);
    if (queue.length > 0) this.#waiting.set(name, queue);
    return batch;
  }

  #workOf({ looseRows, listedBlocks }: Partition, queryCount: number): number {
    const bytesPerDimension =
      looseRows.length * Float32Array.BYTES_PER_ELEMENT + (listedBlocks.length / 2) * BLOCK_ROWS;
    return bytesPerDimension * this.#store.memory.dimensions * (1 + (queryCount - 1) * SHARED_READ_DISCOUNT);
  }

  #scanInline(partition: Partition, queries: readonly Query[]): SearchHit[][] {
    const buffer = this.#spareBuffers.pop() ?? new PassBuffer();
    const pass = buffer.write(this.#options.kernel, this.#store.memory, partition, queries);
    scan(pass);
    this.#spareBuffers.push(buffer);
    return readHits(pass);
  }

  async #scanPooled(partition: Partition, queries: readonly Query[], workerCount: number): Promise<SearchHit[][]> {
    const leave = this.#store.readers.enter();
    this.#busyThreads += workerCount;
    const attempt = async (): Promise<SearchHit[][]> => {
      const buffer = this.#spareBuffers.pop() ?? new PassBuffer();
      const pass = buffer.write(this.#options.kernel, this.#store.memory, partition, queries);
      await this.#pool.run(pass, workerCount);
      this.#spareBuffers.push(buffer);
      return readHits(pass);
    };
    try {
      // A crashed worker leaves its rows unread, so the whole pass is run again, on new workers.
      return await attempt().catch(attempt);
    } finally {
      leave();
      this.#busyThreads -= workerCount;
      this.#scheduleFlush();
    }
  }
}

async function settle(batch: readonly Request[], scan: () => SearchHit[][] | Promise<SearchHit[][]>): Promise<void> {
  try {
    const results = await scan();
    for (const [position, request] of batch.entries()) request.resolve(results[position] as SearchHit[]);
  } catch (error) {
    for (const request of batch) request.reject(error);
  }
}
