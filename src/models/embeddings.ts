import { Breaker, type Notify } from '../core/breaker.js';
import { clock } from '../core/clock.js';
import { withDeadline } from '../core/deadline.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import { checkVector } from '../search/vector.js';
import { BatchQueue } from './batch-queue.js';
import type { EmbeddingModel } from './embedder.js';

const LONGEST_BATCH = 32;
// A batch of long texts holds fewer. Models read only the start of a text.
const BATCH_CHARACTERS = 8192;
const COUNTED_CHARACTERS = 1024;
const PROBE_TEXT = 'Is the embedder working?';
const NOTICE_EVERY_MS = 60_000;

/** Undefined where the embedder has no `embed`, or has no vector for the text. */
export type Embedded = Float32Array | 'overloaded' | 'embedder_unavailable' | undefined;

/** A timeout or a rate limit is not the fault of one text, and asking again would make it worse. */
const isStrain = (error: unknown): boolean =>
  error instanceof VetocacheError && (error.code === 'TIMEOUT' || error.code === 'QUEUE_FULL');

/** Shares the embedder among tenants, and stops asking it while it fails. */
export class Embeddings {
  readonly model: EmbeddingModel;
  readonly #timeoutMs: number;
  readonly #notify: Notify;
  readonly #breaker: Breaker;
  readonly #queue: BatchQueue<string, Embedded>;
  readonly #quietUntil = { overload: 0, rejection: 0 };
  #checking: Promise<boolean> | undefined;
  #closed = false;

  constructor(model: EmbeddingModel, timeoutMs: number, notify: Notify) {
    this.model = model;
    this.#timeoutMs = timeoutMs;
    this.#notify = notify;
    this.#breaker = new Breaker({
      subject: 'the embedder',
      consequence: 'only exact repeats are served',
      probe: async () => {
        await model.prepare?.();
        await this.embedBatch([PROBE_TEXT]);
      },
      notify,
    });
    this.#queue = new BatchQueue({
      concurrency: model.concurrency,
      deadlineMs: timeoutMs,
      sizeOf: ({ length }) => Math.max(1 / LONGEST_BATCH, Math.min(length, COUNTED_CHARACTERS) / BATCH_CHARACTERS),
      run: (texts) => this.embedEach(texts),
    });
  }

  /** Whether the embedder is failing, or has more to do than it can. */
  get degraded(): boolean {
    return this.#breaker.open || this.#queue.overloaded;
  }

  get idle(): boolean {
    return this.#queue.idle;
  }

  /** A model that cannot be loaded leaves the cache degraded, not dead. */
  async start(): Promise<void> {
    await this.model.prepare?.().catch((error) => this.#fail(error));
  }

  /** Settles within the timeout, which covers the wait and the model together. Never throws. */
  async embed(text: string, principal: string): Promise<Embedded> {
    if (!this.model.embed) return undefined;
    if (this.#breaker.open || this.#closed) return 'embedder_unavailable';
    // A copy, since a slice would keep the whole prompt in memory for as long as the model holds the text.
    const result = await this.#queue.submit(structuredClone(text.slice(0, this.model.windowCharacters)), principal);
    if (result === 'overloaded') {
      this.#warn('overload', 'the embedder cannot keep up; the busiest tenants get fewer semantic hits until it does');
    }
    return result === 'unavailable' ? 'embedder_unavailable' : result;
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

  /** Like `embedBatch`, but a text that the embedder rejects fails alone. Throws if the embedder itself is failing. */
  async embedEach(texts: string[]): Promise<Embedded[]> {
    try {
      return await this.embedBatch(texts);
    } catch (error) {
      if (isStrain(error)) this.#fail(error);
      if (!(await this.works())) throw error;
      if (texts.length === 1) return [this.#reject(error)];
      return Promise.all(texts.map((text) => this.#embedAlone(text)));
    }
  }

  /** After a failed call, tells a bad text from an outage by embedding a harmless one. An outage opens the breaker. */
  async works(): Promise<boolean> {
    if (this.#breaker.open || this.#closed) return false;
    this.#checking ??= this.embedBatch([PROBE_TEXT])
      .then(
        () => true,
        (error) => {
          this.#fail(error);
          return false;
        },
      )
      .finally(() => {
        this.#checking = undefined;
      });
    return this.#checking;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#breaker.stop();
    this.#queue.clear();
    await this.model.close?.();
  }

  async #embedAlone(text: string): Promise<Embedded> {
    try {
      return (await this.embedBatch([text]))[0];
    } catch (error) {
      if (!isStrain(error)) return this.#reject(error);
      this.#fail(error);
      return 'embedder_unavailable';
    }
  }

  #reject(error: unknown): Embedded {
    this.#warn('rejection', `the embedder failed on one text (${messageOf(error)}); that request alone missed`);
    return 'embedder_unavailable';
  }

  #fail(error: unknown): void {
    this.#breaker.trip(error);
    this.#queue.clear();
  }

  #warn(topic: 'overload' | 'rejection', message: string): void {
    if (clock.now() < this.#quietUntil[topic]) return;
    this.#quietUntil[topic] = clock.now() + NOTICE_EVERY_MS;
    this.#notify(message);
  }
}
