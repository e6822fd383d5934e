import { withDeadline } from '../core/deadline.js';
import { BatchPace } from './batch-pace.js';

/** The part of the deadline within which a new input must be likely to be answered: in a burst, and under overload. */
const PATIENCE = { burst: 3 / 4, overload: 1 / 4 };
/** Bounds the queue while the model's speed is unknown. */
const MOST_ROUNDS = 512;
/** Overload counts as over once nothing has been refused for this long. */
const CALM_MS = 3000;

/** `unavailable`: the call failed, or the model answered nobody within the deadline. */
export type QueueRefusal = 'overloaded' | 'unavailable';

export interface BatchQueueSettings<Input, Output> {
  /** How many calls may be under way at once. */
  concurrency: number;
  /** For waiting and running together. */
  deadlineMs: number;
  /** The part of the largest batch that an input fills: above 0, and at most 1. */
  sizeOf(input: Input): number;
  /** Gives one output for each input. It must settle, since until then it holds its place. */
  run(inputs: Input[]): Promise<Output[]>;
}

interface Job<Input, Output> {
  input: Input;
  tenant: string;
  size: number;
  /** Its place in the order: the tenant's previous job's, plus its own size. */
  turn: number;
  dueAt: number;
  settle(result: Output | QueueRefusal): void;
}

/**
 * Gathers inputs into batches for a model. Tenants get equal shares of its work, so an input from a quiet one goes
 * into the next batch. An input that would not be answered in time is refused at once.
 */
export class BatchQueue<Input, Output> {
  readonly #settings: BatchQueueSettings<Input, Output>;
  readonly #pace: BatchPace;
  /** In order of turn. */
  #waiting: Job<Input, Output>[] = [];
  #currentTurn = 0;
  #running = 0;
  #answeredCalls = 0;
  #overloadedUntil = 0;
  #scheduled = false;

  constructor(settings: BatchQueueSettings<Input, Output>) {
    this.#settings = settings;
    this.#pace = new BatchPace(settings.deadlineMs);
  }

  get idle(): boolean {
    return this.#running === 0 && this.#waiting.length === 0;
  }

  /** Whether an input has lately been refused for lack of time. */
  get overloaded(): boolean {
    return performance.now() < this.#overloadedUntil;
  }

  /** Settles within the deadline, and never throws. */
  async submit(input: Input, tenant: string): Promise<Output | QueueRefusal> {
    const { deadlineMs, sizeOf } = this.#settings;
    const size = sizeOf(input);
    const turn = (this.#waiting.findLast((job) => job.tenant === tenant)?.turn ?? this.#currentTurn) + size;
    let [place, ahead] = [0, 0];
    for (let job = this.#waiting[0]; job && job.turn <= turn; job = this.#waiting[++place]) ahead += job.size;
    if (!this.#hasTimeFor(ahead)) return this.#overload();

    const answeredBefore = this.#answeredCalls;
    const result = new Promise<Output | QueueRefusal>((settle) => {
      this.#waiting.splice(place, 0, { input, tenant, size, turn, dueAt: performance.now() + deadlineMs, settle });
    });
    this.#dispatchSoon();
    return withDeadline(result, deadlineMs, 'the model').catch(() => {
      const refusal = this.#overload();
      return this.#answeredCalls === answeredBefore ? 'unavailable' : refusal;
    });
  }

  /** Refuses all that is waiting, as `unavailable`. */
  clear(): void {
    for (const { settle } of this.#waiting.splice(0)) settle('unavailable');
  }

  /** How many times every call must come back before the work `ahead` has been handed out. */
  #roundsBehind(ahead: number): number {
    return Math.floor(ahead / (this.#pace.batchSize * this.#settings.concurrency));
  }

  #hasTimeFor(ahead: number): boolean {
    const rounds = this.#roundsBehind(ahead);
    if (rounds === 0) return true;
    const calls = rounds + 1 + this.#running / this.#settings.concurrency;
    const patienceMs = this.#settings.deadlineMs * (this.overloaded ? PATIENCE.overload : PATIENCE.burst);
    return rounds < MOST_ROUNDS && calls * this.#pace.callMs <= patienceMs;
  }

  #overload(): QueueRefusal {
    this.#overloadedUntil = performance.now() + CALM_MS;
    return 'overloaded';
  }

  /** Waiting out this turn of the event loop lets the inputs that arrived together share a batch. */
  #dispatchSoon(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    while (this.#waiting.length > 0 && this.#running < this.#settings.concurrency) void this.#runNextBatch();
  }

  /** Jobs that were taken on may turn out late: the model is slower than it seemed, or others went before them. */
  #refuseLateJobs(): void {
    const now = performance.now();
    let ahead = 0;
    this.#waiting = this.#waiting.filter((job) => {
      const inTime = now + (this.#roundsBehind(ahead) + 1) * this.#pace.callMs <= job.dueAt;
      if (inTime) ahead += job.size;
      else job.settle(this.#overload());
      return inTime;
    });
  }

  async #runNextBatch(): Promise<void> {
    let [count, size] = [0, 0];
    for (const job of this.#waiting) {
      if (count > 0 && size + job.size > this.#pace.batchSize) break;
      count++;
      size += job.size;
    }
    const batch = this.#waiting.splice(0, count);
    const full = this.#waiting.length > 0;
    this.#currentTurn = batch.at(-1)?.turn ?? this.#currentTurn;

    this.#running++;
    const start = performance.now();
    try {
      const outputs = await this.#settings.run(batch.map(({ input }) => input));
      this.#answeredCalls++;
      for (const [position, { settle }] of batch.entries()) settle(outputs[position] as Output);
    } catch {
      for (const { settle } of batch) settle('unavailable');
    }
    this.#running--;
    this.#pace.record({ inputs: count, size, full, milliseconds: performance.now() - start });
    this.#refuseLateJobs();
    this.#dispatch();
  }
}
