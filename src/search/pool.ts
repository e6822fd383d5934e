import { pathToFileURL } from 'node:url';
import { Piscina } from 'piscina';
import { messageOf, VetocacheError } from '../core/errors.js';
import { packagePath } from '../core/package-path.js';
import { type Pass, slabCount } from './layout.js';
import type { Task } from './worker.js';

/** The worker threads. They start with the first pass, and while idle they do not keep the process alive. */
export class Pool {
  readonly #threads: number;
  #workers: Piscina<Task, boolean> | undefined;

  constructor(threads: number) {
    this.#threads = threads;
  }

  /** Settles only when every worker has let go of the pass, even if one of them failed. */
  async run(pass: Pass, workerCount: number): Promise<void> {
    this.#workers ??= this.#start();
    const workers = this.#workers;
    const outcomes = await Promise.allSettled(Array.from({ length: workerCount }, () => send(workers, pass)));
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (!failure) return;
    this.#retire(workers);
    const message = `a search worker failed (${messageOf(failure.reason)}); the next search starts new workers`;
    throw new VetocacheError('SEARCH_FAILED', message, { cause: failure.reason });
  }

  async close(): Promise<void> {
    const workers = this.#workers;
    this.#workers = undefined;
    await workers?.destroy();
  }

  #start(): Piscina<Task, boolean> {
    const workers = new Piscina<Task, boolean>({
      filename: pathToFileURL(packagePath('dist', 'search', 'worker.js')).href,
      minThreads: this.#threads,
      maxThreads: this.#threads,
      // The application's loaders and flags are of no use here, and some stop a worker from starting.
      execArgv: [],
      recordTiming: false,
    });
    // Emitted for a worker that dies with no task to fail.
    workers.on('error', () => this.#retire(workers));
    return workers;
  }

  /** Piscina gives up on a worker that dies while starting, so after any failure the whole pool is replaced. */
  #retire(workers: Piscina<Task, boolean>): void {
    if (this.#workers !== workers) return;
    this.#workers = undefined;
    void workers.close();
  }
}

/** Posting every slab takes longer than a short pass, so they go only to a worker that says it lacks some. */
async function send(workers: Piscina<Task, boolean>, { memory, ...views }: Pass): Promise<void> {
  const task = { views, slabCount: slabCount(memory) };
  if (!(await workers.run(task))) await workers.run({ ...task, memory });
}
