/** One unit of load. `turn` counts from 0, over all clients. */
export type Operation = (turn: number) => unknown;

export interface LoadResult {
  count: number;
  perSecond: number;
  p50Ms: number;
  p99Ms: number;
}

/** Each client starts its next operation as soon as its last one ends. Rejects if any operation does. */
export async function closedLoop(
  { clients, durationMs }: { clients: number; durationMs: number },
  operation: Operation,
): Promise<LoadResult> {
  const run = new Run(operation);
  const client = async (): Promise<void> => {
    do await run.perform(performance.now());
    while (!run.failed && performance.now() < run.startedAt + durationMs);
  };
  await Promise.all(Array.from({ length: clients }, client));
  return run.result();
}

/**
 * Operations arrive at a fixed rate, whether or not earlier ones have ended. Each is timed from when it was due, so a
 * stall counts against all that it delayed; so does the timer's own lateness, about half a millisecond.
 */
export async function openLoop(
  { perSecond, durationMs }: { perSecond: number; durationMs: number },
  operation: Operation,
): Promise<LoadResult> {
  const run = new Run(operation);
  const started: Promise<void>[] = [];
  for (let turn = 0; (turn * 1000) / perSecond < durationMs && !run.failed; turn++) {
    const dueAt = run.startedAt + (turn * 1000) / perSecond;
    while (performance.now() < dueAt) await new Promise((resolve) => setTimeout(resolve, dueAt - performance.now()));
    started.push(run.perform(dueAt));
  }
  await Promise.all(started);
  return run.result();
}

/** The smallest value that at least this share of the values does not exceed. */
export function percentile(values: ArrayLike<number>, share: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? Number.NaN;
}

class Run {
  readonly startedAt = performance.now();
  readonly #operation: Operation;
  readonly #latencies: number[] = [];
  readonly #errors: unknown[] = [];
  #turns = 0;

  constructor(operation: Operation) {
    this.#operation = operation;
  }

  get failed(): boolean {
    return this.#errors.length > 0;
  }

  /** Keeps a failure for `result`, so that no operation is still running when the caller hears of it. */
  async perform(since: number): Promise<void> {
    try {
      await this.#operation(this.#turns++);
      this.#latencies.push(performance.now() - since);
    } catch (error) {
      this.#errors.push(error);
    }
  }

  result(): LoadResult {
    if (this.failed) throw this.#errors[0];
    const count = this.#latencies.length;
    return {
      count,
      perSecond: (1000 * count) / (performance.now() - this.startedAt),
      p50Ms: percentile(this.#latencies, 0.5),
      p99Ms: percentile(this.#latencies, 0.99),
    };
  }
}
