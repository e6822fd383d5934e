/** How much the newest call counts in an average. */
const NEWEST_WEIGHT = 0.25;
/** A batch may always take this part of the deadline, or this many times as long as a call with one input. */
const BRISK_PART = 1 / 16;
const BRISK_MULTIPLE = 3;

/** Batches start at this part of the largest, until the model has shown its speed. */
const FIRST_SIZE = 1 / 4;
/** A slow call that held less than this part of what it might says nothing about the size of batches. */
const TELLING_PART = 1 / 4;

const blend = (average: number | undefined, newest: number): number =>
  average === undefined ? newest : average + NEWEST_WEIGHT * (newest - average);

export interface TimedCall {
  inputs: number;
  /** In largest batches. */
  size: number;
  /** Whether the limit on size kept an input out of it. */
  full: boolean;
  milliseconds: number;
}

/** Learns how long a model's calls take, and keeps batches small enough that no input waits long behind one. */
export class BatchPace {
  readonly #deadlineMs: number;
  #batchSize = FIRST_SIZE;
  #callMs: number | undefined;
  #loneCallMs: number | undefined;

  constructor(deadlineMs: number) {
    this.#deadlineMs = deadlineMs;
  }

  /** The part of the largest batch that the next call may hold. */
  get batchSize(): number {
    return this.#batchSize;
  }

  /** How long the next call is likely to take; 0 until one has ended. */
  get callMs(): number {
    return this.#callMs ?? 0;
  }

  record({ inputs, size, full, milliseconds }: TimedCall): void {
    this.#callMs = blend(this.#callMs, milliseconds);
    const loneMs =
      inputs === 1 ? blend(this.#loneCallMs, milliseconds) : Math.min(this.#loneCallMs ?? milliseconds, milliseconds);
    this.#loneCallMs = loneMs;
    const briskMs = Math.max(BRISK_PART * this.#deadlineMs, BRISK_MULTIPLE * loneMs);
    const targetMs = Math.min(briskMs, (loneMs + this.#deadlineMs) / 2);
    const fitting = size * Math.max(1 / inputs, Math.min(2, targetMs / milliseconds));
    if (milliseconds <= targetMs) {
      if (full) this.#batchSize = Math.min(1, Math.max(fitting, this.#batchSize));
    } else if (full || size >= TELLING_PART * this.#batchSize) {
      this.#batchSize = Math.min(fitting, this.#batchSize);
    }
  }
}
