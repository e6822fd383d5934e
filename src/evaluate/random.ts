/** A repeatable source of random numbers (Mulberry32). Not for secrets. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed | 0;
  }

  /** Any 32-bit signed integer. */
  bits(): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return bits ^ (bits >>> 14);
  }

  /** From 0, up to but without 1. */
  next(): number {
    return (this.bits() >>> 0) / 2 ** 32;
  }

  /** A whole number from 0, up to but without `limit`. */
  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** From the standard normal distribution. */
  normal(): number {
    return Math.sqrt(-2 * Math.log(1 - this.next())) * Math.cos(2 * Math.PI * this.next());
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const keyed = items.map((item) => ({ item, key: this.next() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }

  /** Draws from `items` so that the one at rank r comes up in proportion to 1 / r^exponent. */
  zipf<T>(items: readonly T[], exponent = 1): () => T {
    let total = 0;
    const cumulative = items.map((_, position) => {
      total += (position + 1) ** -exponent;
      return total;
    });
    return () => {
      const target = this.next() * total;
      let [low, high] = [0, items.length - 1];
      while (low < high) {
        const middle = (low + high) >>> 1;
        if ((cumulative[middle] as number) > target) high = middle;
        else low = middle + 1;
      }
      return items[low] as T;
    };
  }
}
