import { VetocacheError } from '../core/errors.js';
import type { ThreadBudget } from '../core/thread-budget.js';
import { type KernelName, MAX_BATCH, rowStride } from './layout.js';
import type { SearchQuery } from './pass.js';
import type { Partition, RowStore } from './row-store.js';
import { Runner } from './runner.js';
import type { SearchHit } from './top-k.js';
import { type CheckedVector, writeUnit } from './vector.js';

// Work is counted in bytes scanned, were nothing pruned. `npm run bench -- search inline` measures both ways.
/** So little that queueing it would cost more. */
const TRIVIAL_WORK = 200_000;
/** The most that the calling thread takes on alone in one turn of the event loop. */
const INLINE_WORK = 16_000_000;
/** What it costs the calling thread to hand a pass to one more worker. */
const HANDOVER_WORK = 1_500_000;
/** A further query in a batch finds the rows in cache already. */
const SHARED_READ_DISCOUNT = 1 / 8;
/** How many times longer a byte takes than on the kernels that memory holds back. */
const SLOWNESS: Partial<Record<KernelName, number>> = { neon: 2, portable: 3, scalar: 8, javascript: 8 };

export interface SchedulerOptions {
  readonly threads: number;
  readonly maxQueue: number;
  /** For tests and for measuring the crossover. With 0 the calling thread never scans; with 1 it only helps. */
  readonly inlineWork?: number | undefined;
}

interface Request extends SearchQuery {
  resolve(hits: SearchHit[]): void;
  reject(error: unknown): void;
}

type Scan = () => SearchHit[][] | Promise<SearchHit[][]>;

/** Decides when and where searches run. Those that wait for the same partition share one pass over it. */
export class Scheduler {
  readonly #store: RowStore;
  readonly #options: SchedulerOptions & { readonly inlineWork: number };
  readonly #runner: Runner;
  /** By partition, the longest waiting first. */
  readonly #waiting = new Map<string, Request[]>();
  /** Reused, since a fresh array for every query brings on full garbage collections. */
  readonly #spareVectors: Float32Array[] = [];
  #waitingCount = 0;
  #runningBatches = 0;
  #flushScheduled = false;
  #onIdle: (() => void) | undefined;

  constructor(store: RowStore, options: SchedulerOptions, budget?: ThreadBudget) {
    this.#store = store;
    this.#options = { ...options, inlineWork: options.threads === 0 ? Infinity : (options.inlineWork ?? INLINE_WORK) };
    this.#runner = new Runner(store, options.threads, budget, () => this.#scheduleFlush());
  }

  search(
    query: CheckedVector,
    { k, minScore, partition: name }: { k: number; minScore: number; partition: string },
  ): SearchHit[] | Promise<SearchHit[]> {
    const partition = this.#store.partition(name);
    if (!partition) return [];
    const { inlineWork, maxQueue } = this.#options;
    const trivial = this.#workOf(partition, 1) <= Math.min(TRIVIAL_WORK, inlineWork);
    if (!trivial && this.#waitingCount >= maxQueue) {
      throw new VetocacheError('QUEUE_FULL', `${maxQueue} searches are waiting already; slow down, or raise maxQueue`);
    }
    const vector = this.#spareVectors.pop() ?? new Float32Array(rowStride(this.#store.memory.dimensions));
    writeUnit(query, vector);
    if (!trivial)
      return new Promise((resolve, reject) => this.#enqueue(name, { vector, k, minScore, resolve, reject }));

    const [hits] = this.#runner.inline(partition, [{ vector, k, minScore }]);
    this.#spareVectors.push(vector);
    return hits as SearchHit[];
  }

  /** Finishes the searches already accepted, then stops the workers. */
  async close(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
      this.#scheduleFlush();
    });
    await this.#runner.close();
  }

  #enqueue(name: string, request: Request): void {
    const queue = this.#waiting.get(name);
    if (queue) queue.push(request);
    else this.#waiting.set(name, [request]);
    this.#waitingCount++;
    this.#scheduleFlush();
  }

  /** At the end of this turn of the event loop, so that everything that arrives in it shares the pass. */
  #scheduleFlush(): void {
    if (this.#flushScheduled || (this.#waitingCount === 0 && !this.#onIdle)) return;
    this.#flushScheduled = true;
    setImmediate(() => {
      this.#flushScheduled = false;
      this.#flush();
      if (this.#waitingCount + this.#runningBatches + this.#runner.busyThreads === 0) this.#onIdle?.();
    });
  }

  #flush(): void {
    const { threads, inlineWork } = this.#options;
    // Under load the event loop has better things to do than to help.
    const alone = this.#waitingCount === 1 && this.#runningBatches === 0 && inlineWork > 0;
    let inlineBudget = inlineWork;
    for (const [name, queue] of this.#waiting) {
      const partition = this.#store.partition(name);
      const work = partition ? this.#workOf(partition, Math.min(queue.length, MAX_BATCH)) : 0;
      if (!partition) {
        for (const request of this.#takeBatch(name, queue)) request.resolve([]);
      } else if (work <= inlineBudget) {
        inlineBudget -= work;
        const batch = this.#takeBatch(name, queue);
        void this.#settle(batch, () => this.#runner.inline(partition, batch));
      } else if (this.#runner.busyThreads < threads) {
        const batch = this.#takeBatch(name, queue);
        // n threads take work / n, after n handovers.
        const threadCount = Math.min(threads, Math.ceil(Math.sqrt(work / HANDOVER_WORK)));
        const pooled = (): Promise<SearchHit[][]> => this.#runner.pooled(partition, batch, threadCount);
        // A crashed worker leaves its rows unread, so the whole pass is run again, on new workers.
        void this.#settle(batch, () =>
          (alone ? this.#runner.helped(partition, batch, threadCount) : pooled()).catch(pooled),
        );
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

  #workOf({ looseRows, size }: Partition, queryCount: number): number {
    const { dimensions, kernel } = this.#store.memory;
    const bytesPerDimension = looseRows.length * Float32Array.BYTES_PER_ELEMENT + (size - looseRows.length);
    return bytesPerDimension * dimensions * (SLOWNESS[kernel] ?? 1) * (1 + (queryCount - 1) * SHARED_READ_DISCOUNT);
  }

  async #settle(batch: readonly Request[], scan: Scan): Promise<void> {
    this.#runningBatches++;
    try {
      const results = await scan();
      for (const [position, request] of batch.entries()) request.resolve(results[position] as SearchHit[]);
    } catch (error) {
      for (const request of batch) request.reject(error);
    }
    if (this.#spareVectors.length < 4 * MAX_BATCH) this.#spareVectors.push(...batch.map(({ vector }) => vector));
    this.#runningBatches--;
    this.#scheduleFlush();
  }
}
