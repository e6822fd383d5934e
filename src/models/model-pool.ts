import type { ThreadBudget } from '../core/thread-budget.js';
import { ModelProcess } from './model-process.js';

/** Each process holds its own copy of the model. */
const MOST_PROCESSES = 4;

/** Copies of a small model that run side by side do more than one copy on all their threads. */
export function shareOut(threads: number): { processes: number; threadsEach: number } {
  const threadsEach = Math.ceil(threads / MOST_PROCESSES);
  return { processes: Math.floor(threads / threadsEach), threadsEach };
}

/** Runs a model in one process, and in more of them once calls have to wait. */
export class ModelPool<Settings extends { threads: number }, Input, Output> {
  readonly #all: ModelProcess<Settings, Input, Output>[];
  readonly #unstarted: ModelProcess<Settings, Input, Output>[];
  readonly #idle: ModelProcess<Settings, Input, Output>[];
  readonly #waiting: ((model: ModelProcess<Settings, Input, Output>) => void)[] = [];
  readonly #threadsEach: number;
  readonly #budget: ThreadBudget;
  #growing = false;

  /** `settings.threads` is for all the processes together, and so is `budget`. */
  constructor(script: string, settings: Settings, budget: ThreadBudget) {
    const { processes, threadsEach } = shareOut(settings.threads);
    this.#all = Array.from(
      { length: processes },
      () => new ModelProcess(script, { ...settings, threads: threadsEach }),
    );
    this.#idle = this.#all.slice(0, 1);
    this.#unstarted = this.#all.slice(1);
    this.#threadsEach = threadsEach;
    this.#budget = budget;
  }

  /** Loads the first process, and again any that has ended. */
  async start(): Promise<void> {
    await Promise.all(this.#idle.map((model) => model.start()));
  }

  async run(input: Input): Promise<Output> {
    const model = this.#idle.pop() ?? (await this.#nextIdle());
    try {
      return await this.#budget.run(this.#threadsEach, this.#threadsEach, () => model.run(input));
    } finally {
      this.#offer(model);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#all.map((model) => model.close()));
  }

  #nextIdle(): Promise<ModelProcess<Settings, Input, Output>> {
    void this.#grow();
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  #offer(model: ModelProcess<Settings, Input, Output>): void {
    const waiter = this.#waiting.shift();
    if (waiter) waiter(model);
    else this.#idle.push(model);
  }

  /** No call waits for the new process to load. One that cannot load is done without. */
  async #grow(): Promise<void> {
    const model = this.#growing ? undefined : this.#unstarted.shift();
    if (!model) return;
    this.#growing = true;
    await model.start().then(
      () => this.#offer(model),
      () => {},
    );
    this.#growing = false;
  }
}
