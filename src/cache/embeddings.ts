import { Breaker, type Notify } from '../core/breaker.js';
import { withDeadline } from '../core/deadline.js';
import { VetocacheError } from '../core/errors.js';
import type { EmbeddingModel } from '../models/embedder.js';
import { checkVector } from '../search/vector.js';

const LONGEST_BATCH = 32;
// The deadline is for a whole batch, so one of long texts holds fewer. Models read only the start of a text.
const BATCH_CHARACTERS = 8192;
const COUNTED_CHARACTERS = 1024;

interface Waiter {
  text: string;
  queuedAt: number;
  settle: (vector: Float32Array | undefined) => void;
}

/** Gathers concurrent texts into batches for the embedder, and stops asking it while it fails. */
export class Embeddings {
  readonly model: EmbeddingModel;
  readonly #timeoutMs: number;
  readonly #breaker: Breaker;
  readonly #queue: Waiter[] = [];
  #running = 0;
  #scheduled = false;

  constructor(model: EmbeddingModel, timeoutMs: number, notify: Notify) {
    this.model = model;
    this.#timeoutMs = timeoutMs;
    this.#breaker = new Breaker({
      subject: 'the embedder',
      consequence: 'only exact repeats are served',
      probe: async () => {
        await model.prepare?.();
        await this.embedBatch(['Is the embedder working?']);
      },
      notify,
    });
  }

  get degraded(): boolean {
    return this.#breaker.open;
  }

  get idle(): boolean {
    return this.#running === 0 && this.#queue.length === 0;
  }

  /** A model that cannot be loaded leaves the cache degraded, not dead. */
  async start(): Promise<void> {
    await this.model.prepare?.().catch((error) => this.#breaker.trip(error));
  }

  /** Gives nothing when the embedder fails, is too busy, or cannot place this text. Never throws. */
  async embed(text: string): Promise<Float32Array | undefined> {
    if (this.degraded || !this.model.embed) return undefined;
    return new Promise((settle) => {
      this.#queue.push({ text, queuedAt: performance.now(), settle });
      if (this.#scheduled) return;
      this.#scheduled = true;
      // Waiting out this turn of the event loop lets the requests that arrived with this one join its batch.
      setImmediate(() => {
        this.#scheduled = false;
        this.#dispatch();
      });
    });
  }

  /** One call to the model, under the deadline. A failure is thrown, and does not open the breaker. */
  async embedBatch(texts: string[]): Promise<(Float32Array | undefined)[]> {
    const abort = new AbortController();
    const call = (async () => this.model.embed?.(texts, abort.signal))();
    const vectors = await withDeadline(call, this.#timeoutMs, 'it').catch((error) => {
      abort.abort();
      throw error;
    });
    if (!Array.isArray(vectors) || vectors.length !== texts.length || typeof vectors[0] !== 'object') {
      throw new VetocacheError('INVALID_VECTOR', 'embed(texts) must return an array with one vector for each text');
    }
    return vectors.map((numbers) => {
      const vector = Float32Array.from(numbers);
      // A bag of words gives zero for a text with no word that it knows. That is no fault of the embedder.
      if (vector.length > 0 && vector.every((component) => component === 0)) return undefined;
      checkVector(vector, this.model.dimensions ?? vector.length);
      return vector;
    });
  }

  async close(): Promise<void> {
    this.#breaker.stop();
    for (const { settle } of this.#queue.splice(0)) settle(undefined);
    await this.model.close?.();
  }

  #dispatch(): void {
    // Under overload it is better to miss now than to answer late.
    const staleBefore = this.degraded ? Number.POSITIVE_INFINITY : performance.now() - this.#timeoutMs;
    while (this.#queue[0] && this.#queue[0].queuedAt < staleBefore) this.#queue.shift()?.settle(undefined);
    while (this.#queue.length > 0 && this.#running < this.model.concurrency) {
      void this.#run(this.#takeBatch());
    }
  }

  #takeBatch(): Waiter[] {
    let characters = 0;
    const overflow = this.#queue.findIndex(({ text }, position) => {
      characters += Math.min(text.length, COUNTED_CHARACTERS);
      return position === LONGEST_BATCH || characters > BATCH_CHARACTERS;
    });
    return this.#queue.splice(0, overflow === -1 ? this.#queue.length : overflow);
  }

  async #run(batch: Waiter[]): Promise<void> {
    this.#running++;
    const vectors = await this.embedBatch(batch.map(({ text }) => text)).catch((error) => this.#breaker.trip(error));
    for (const [position, { settle }] of batch.entries()) settle(vectors?.[position]);
    this.#running--;
    this.#dispatch();
  }
}
