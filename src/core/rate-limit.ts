/** Lets something happen at most `limit` times in any stretch of `periodMs`. */
export class RateLimit {
  readonly #limit: number;
  readonly #periodMs: number;
  readonly #times: number[] = [];
  #oldest = 0;

  constructor(limit: number, periodMs: number) {
    this.#limit = limit;
    this.#periodMs = periodMs;
  }

  take(): boolean {
    const now = performance.now();
    if (now - (this.#times[this.#oldest] ?? Number.NEGATIVE_INFINITY) < this.#periodMs) return false;
    this.#times[this.#oldest] = now;
    this.#oldest = (this.#oldest + 1) % this.#limit;
    return true;
  }
}

export const HOUR_MS = 3_600_000;
