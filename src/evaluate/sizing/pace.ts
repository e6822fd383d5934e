import type { Progress } from '../progress.js';

/** Shares out the time that the whole run may take, and tells of its progress. */
export class Pace {
  readonly #startedAt = performance.now();
  readonly #totalMs: number;
  readonly #work: number;
  readonly #progress: Progress;

  /** `work` is what the shares of all the tasks come to. Where it is over 1, each gets that much less time. */
  constructor(seconds: number, work: number, progress: Progress) {
    this.#totalMs = (1000 * seconds) / work;
    this.#work = work;
    this.#progress = progress;
  }

  /** The share of the time that has gone. */
  get spent(): number {
    return (performance.now() - this.#startedAt) / this.#totalMs;
  }

  ms(share: number): number {
    return share * this.#totalMs;
  }

  /** Starts a timer, and returns the way to ask whether it has run out. */
  allow(share: number): () => boolean {
    const end = this.spent + share;
    return () => this.spent >= end;
  }

  announce(task: string): void {
    this.#progress(task, Math.min(99, Math.floor((100 * this.spent) / this.#work)), 100);
  }
}
