import { VetocacheError } from './errors.js';

/** How much may be pushed before the first reader has had its chance to begin. */
const HEAD_START_BYTES = 64 * 1024;

interface Link<T> {
  chunk?: T;
  /** Bytes pushed up to and including this chunk. */
  end: number;
  next?: Link<T>;
}

interface Reader<T> {
  /** The last link read, or nothing once the reader has been cut off. */
  at: Link<T> | undefined;
}

/**
 * Hands one stream to many readers, each from its start and at its own pace. The fastest reader sets the pace of the
 * source, and one that falls `limitBytes` behind is cut off, so memory is bounded and nobody waits for the slowest.
 */
export class Broadcast<T> {
  readonly #limitBytes: number;
  readonly #handedOver: Promise<unknown> | undefined;
  readonly #readers = new Set<Reader<T>>();
  #last: Link<T> = { end: 0 };
  #first: Link<T> | undefined = this.#last;
  #ending: { error?: unknown } | undefined;
  #sleepers: (() => void)[] = [];

  /** Until `handedOver`, the source is held back rather than let run so far that the start is dropped. */
  constructor(limitBytes: number, handedOver?: Promise<unknown>) {
    this.#handedOver = handedOver;
    this.#limitBytes = limitBytes;
  }

  /** Whether the start is still held, so that a new reader would get the whole stream. */
  get whole(): boolean {
    return this.#first !== undefined;
  }

  /** Lets the start go before the limit is reached. Readers that have begun read on. */
  forgetStart(): void {
    this.#first = undefined;
  }

  async push(chunk: T, bytes: number): Promise<void> {
    if (this.#handedOver && this.#last.end + bytes > Math.min(HEAD_START_BYTES, this.#limitBytes))
      await this.#handedOver;
    while (this.#aheadOfEveryReader()) await this.#change();
    for (const reader of this.#readers) {
      if (this.#lagOf(reader) <= this.#limitBytes) continue;
      reader.at = undefined;
      this.#readers.delete(reader);
    }
    if (this.#last.end > this.#limitBytes) this.#first = undefined;
    this.#last.next = { chunk, end: this.#last.end + bytes };
    this.#last = this.#last.next;
    this.#wake();
  }

  end(): void {
    this.#ending ??= {};
    this.#wake();
  }

  /** Readers get what was pushed, and then the error. */
  fail(error: unknown): void {
    this.#ending ??= { error };
    this.#wake();
  }

  /** Not a generator, whose `return` would wait for a stalled source and do nothing before the first read. */
  read(): AsyncIterableIterator<T> {
    const reader: Reader<T> = { at: this.#first };
    if (reader.at) this.#readers.add(reader);
    let left = false;
    const leave = async (): Promise<IteratorResult<T>> => {
      left = true;
      reader.at = undefined;
      this.#readers.delete(reader);
      this.#wake();
      return { done: true, value: undefined };
    };
    const next = async (): Promise<IteratorResult<T>> => {
      while (reader.at && !reader.at.next && !this.#ending) await this.#change();
      if (left) return leave();
      if (!reader.at) throw new VetocacheError('QUEUE_FULL', `the reader fell over ${this.#limitBytes} bytes behind`);
      if (!reader.at.next) {
        if (this.#ending && 'error' in this.#ending) throw this.#ending.error;
        return leave();
      }
      reader.at = reader.at.next;
      const value = reader.at.chunk as T;
      this.#wake();
      return { done: false, value };
    };
    const iterator: AsyncIterableIterator<T> = { next, return: leave, [Symbol.asyncIterator]: () => iterator };
    return iterator;
  }

  #lagOf(reader: Reader<T>): number {
    return this.#last.end - (reader.at?.end ?? 0);
  }

  #aheadOfEveryReader(): boolean {
    for (const reader of this.#readers) if (this.#lagOf(reader) <= this.#limitBytes / 2) return false;
    return this.#readers.size > 0;
  }

  #change(): Promise<void> {
    return new Promise((resolve) => this.#sleepers.push(resolve));
  }

  #wake(): void {
    for (const resolve of this.#sleepers.splice(0)) resolve();
  }
}
