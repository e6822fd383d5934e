import { percentile } from './statistics.js';

const WARM_UP_SHARE = 0.2;

/** One unit of load. `turn` counts from 0, over all clients. */
export type Operation = (turn: number) => unknown;

export interface LoadResult {
  count: number;
  perSecond: number;
  p50Ms: number;
  p99Ms: number;
}

export interface Load {
  clients: number;
  durationMs: number;
}

/**
 * Each client starts its next operation as soon as its last one ends, until the time is up or `count` have been
 * started. Rejects if any operation does.
 */
export async function closedLoop(
  load: Load | { clients: number; count: number },
  operation: Operation,
): Promise<LoadResult> {
  const { clients, durationMs, count } = { durationMs: Infinity, count: Infinity, ...load };
  const run = new Run(operation);
  const client = async (): Promise<void> => {
    do await run.perform(performance.now());
    while (!run.failed && run.turns < count && performance.now() < run.startedAt + durationMs);
  };
  await Promise.all(Array.from({ length: Math.min(clients, count) }, client));
  return run.result();
}

/** The first turns of a load are slow for reasons that a running service does not have. */
export async function warmedLoop({ clients, durationMs }: Load, operation: Operation): Promise<LoadResult> {
  await closedLoop({ clients, durationMs: WARM_UP_SHARE * durationMs }, operation);
  return closedLoop({ clients, durationMs }, operation);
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

class Run {
  readonly startedAt = performance.now();
  readonly #operation: Operation;
  readonly #latencies: number[] = [];
  readonly #errors: unknown[] = [];
  turns = 0;

  constructor(operation: Operation) {
    this.#operation = operation;
  }

  get failed(): boolean {
    return this.#errors.length > 0;
  }

  /** Keeps a failure for `result`, so that no operation is still running when the caller hears of it. */
  async perform(since: number): Promise<void> {
    try {
      await this.#operation(this.turns++);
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
