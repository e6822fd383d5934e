import type { Pass } from './layout.js';

export interface SearchHit {
  id: number;
  /** Cosine similarity, from -1 to 1. */
  score: number;
}

// The fields of `top_k` in native/top_k.h, in doubles.
const K = 0;
const FLOOR = 1;
const COUNT = 2;
const LOCK = 3;
const HEADER = 4;

/** One query's best rows, in the results that all threads of a pass share. */
export class TopK {
  readonly #results: Float64Array;
  readonly #start: number;

  constructor(results: Float64Array, start: number) {
    this.#results = results;
    this.#start = start;
  }

  static doublesFor(k: number): number {
    return HEADER + 2 * k;
  }

  /** One for each query of the pass. */
  static allOf({ results }: Pass): TopK[] {
    const all: TopK[] = [];
    for (let start = 0; start < results.length; start = (all.at(-1) as TopK).end) all.push(new TopK(results, start));
    return all;
  }

  get k(): number {
    return this.#read(K);
  }

  get floor(): number {
    return this.#read(FLOOR);
  }

  get end(): number {
    return this.#start + TopK.doublesFor(this.k);
  }

  reset(k: number, minScore: number): this {
    this.#results[this.#start + K] = k;
    this.#results[this.#start + FLOOR] = minScore;
    this.#results[this.#start + COUNT] = 0;
    this.#results[this.#start + LOCK] = 0;
    return this;
  }

  /** Best first. */
  hits(): SearchHit[] {
    const hits: SearchHit[] = [];
    const end = TopK.doublesFor(this.#read(COUNT));
    for (let at = HEADER; at < end; at += 2) hits.push({ id: this.#read(at), score: this.#read(at + 1) });
    return hits.sort(bestFirst);
  }

  /** Adds what one thread has found, while others may be doing the same. */
  merge(found: readonly SearchHit[]): void {
    const lock = new Int32Array(this.#results.buffer, this.#results.byteOffset + 8 * (this.#start + LOCK), 1);
    while (Atomics.exchange(lock, 0, 1) === 1) Atomics.wait(lock, 0, 1);
    const hits = [...this.hits(), ...found].sort(bestFirst).slice(0, this.k);
    this.#results[this.#start + COUNT] = hits.length;
    this.#results.set(
      hits.flatMap(({ id, score }) => [id, score]),
      this.#start + HEADER,
    );
    Atomics.store(lock, 0, 0);
    Atomics.notify(lock, 0);
  }

  #read(field: number): number {
    return this.#results[this.#start + field] as number;
  }
}

export function bestFirst(a: SearchHit, b: SearchHit): number {
  return b.score - a.score || a.id - b.id;
}

/** The hits of each query of a finished pass. */
export function readHits(pass: Pass): SearchHit[][] {
  return TopK.allOf(pass).map((best) => best.hits());
}
