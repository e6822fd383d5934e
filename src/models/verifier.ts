import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { Breaker, type Notify } from '../core/breaker.js';
import { withDeadline } from '../core/deadline.js';
import { packagePath } from '../core/package-path.js';
import type { ThreadBudget } from '../core/thread-budget.js';
import type { Score, VerifiedProfile, Verifier } from '../gate/verifier.js';
import { BatchQueue } from './batch-queue.js';
import { ModelPool, shareOut } from './model-pool.js';
import type { VerifierJob, VerifierSettings } from './verifier-process.js';

const LONGEST_BATCH = 8;
const BATCH_CHARACTERS = 2048;
/** How long a request waits for the model to load. Its deadline starts afterwards. */
const LOADING_PATIENCE_MS = 15_000;
const PROBE: VerifierJob = { pairs: [['Is the verifier working?', 'Does the verifier work?']], profile: 'strict' };

/**
 * By a hash of profile, principal and pair, for every cache in the process. It holds no text. The principal is in the
 * hash so that the speed of a verdict tells nobody what another has asked.
 */
const remembered = new LRUCache<string, Score>({ maxSize: 100_000, sizeCalculation: () => 1 });

export interface ShippedVerifierSettings extends VerifierSettings {
  /** Shared with the embedder. */
  budget: ThreadBudget;
  /** For all of one request's pairs, waiting and running together. */
  deadlineMs: number;
  notify: Notify;
  /** `false` asks the model about every pair, as a benchmark must. */
  remembers?: boolean;
}

/** Runs the model in data/verifier in child processes. Unless it was started, the first pair loads it. */
export class ShippedVerifier implements Verifier {
  readonly #pool: ModelPool<VerifierSettings, VerifierJob[], Score[][]>;
  readonly #queue: BatchQueue<VerifierJob, Score[]>;
  readonly #breaker: Breaker;
  readonly #remembers: boolean;
  #closed = false;

  constructor({ threads, budget, deadlineMs, notify, remembers = true }: ShippedVerifierSettings) {
    this.#remembers = remembers;
    this.#pool = new ModelPool(packagePath('dist', 'models', 'verifier-process.js'), { threads }, budget);
    this.#breaker = new Breaker({
      subject: 'the verifier',
      consequence: 'only repeats with the same normal form are served',
      probe: () => this.#pool.run([PROBE]),
      notify,
    });
    this.#queue = new BatchQueue({
      concurrency: shareOut(threads).processes,
      deadlineMs,
      sizeOf: ({ pairs }) => Math.min(1, Math.max(1 / LONGEST_BATCH, pairs.flat().join('').length / BATCH_CHARACTERS)),
      run: (jobs) => this.#pool.run(jobs).catch((error) => Promise.reject(this.#fail(error))),
    });
  }

  /** Whether the model is failing, or has more to do than it can. */
  get degraded(): boolean {
    return this.#breaker.open || this.#queue.overloaded;
  }

  /** Loads the model, if it is not loaded. One that cannot be loaded leaves the cache degraded. */
  async start(): Promise<void> {
    if (this.#isDown()) return;
    await withDeadline(this.#pool.start(), LOADING_PATIENCE_MS, 'it').catch((error) => this.#fail(error));
  }

  async verify(
    question: string,
    candidates: readonly string[],
    principal: string,
    profile: VerifiedProfile = 'strict',
  ): Promise<(Score | undefined)[] | undefined> {
    const pairs = candidates.map((text) => {
      const texts = question < text ? ([question, text] as const) : ([text, question] as const);
      const key = hash('sha256', JSON.stringify([profile, principal, texts]), 'base64url');
      return { texts, key, score: this.#remembers ? remembered.get(key) : undefined };
    });
    const open = pairs.some(({ score }) => score?.passes) ? [] : pairs.filter(({ score }) => !score);
    const job = { pairs: open.map(({ texts }) => texts), profile };
    const scores = open.length > 0 ? await this.#ask(job, principal) : [];
    if (!scores) return undefined;
    for (const [at, pair] of open.slice(0, scores.length).entries()) {
      pair.score = scores[at];
      remembered.set(pair.key, pair.score);
    }
    return pairs.map(({ score }) => score);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#breaker.stop();
    this.#queue.clear();
    await this.#pool.close();
  }

  async #ask(job: VerifierJob, principal: string): Promise<Score[] | undefined> {
    await this.start();
    const result = this.#isDown() ? 'unavailable' : await this.#queue.submit(job, principal);
    return typeof result === 'string' ? undefined : result;
  }

  #isDown(): boolean {
    return this.#closed || this.#breaker.open;
  }

  #fail(error: unknown): unknown {
    if (!this.#closed) this.#breaker.trip(error);
    this.#queue.clear();
    return error;
  }
}
