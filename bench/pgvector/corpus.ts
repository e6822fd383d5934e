import { spawn } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import type { Entry } from '../../src/core/entry.js';
import { Random } from '../../src/evaluate/random.js';
import { vectorSource } from '../../src/evaluate/synthetic-vectors.js';
import { type CacheOptions, createCache } from '../../src/index.js';
import { openStore } from '../../src/stores/open-store.js';
import { listingsOf } from '../../src/stores/pgvector/schema.js';
import { graphOf, LARGE_SPACE, type Space, spaceOf, toHalfvec } from '../../src/stores/pgvector/spaces.js';
import { COLUMNS, type SqlValue, toValues } from '../../src/stores/rows.js';
import type { Probe } from '../store/replica.js';

const TENANTS = 20;
const EMBEDDER_ID = 'benchmark';
const ANSWER = 'An answer of about a thousand characters. '.repeat(24);
/** Rewordings lie at cosines of about 0.89 to 0.98 from their questions. */
const NOISE = { least: 0.2, most: 0.5 };

export const LARGE = 'large';
/** Every other entry is in the large scope. */
const principalOf = (n: number): string => (n % 2 === 0 ? LARGE : `tenant ${(n >> 1) % TENANTS}`);
const questionOf = (n: number): string => `What is the meaning of error ${n}?`;
const answerOf = (n: number): string => `${n}: ${ANSWER}`;

function toField(value: SqlValue): string {
  if (value === null) return '\\N';
  if (value instanceof Uint8Array) return `\\\\x${Buffer.from(value).toString('hex')}`;
  return String(value).replaceAll('\\', '\\\\');
}

/** A store that grows from one size to the next, as fast as Postgres allows: by COPY, with its graphs built afterwards. */
export class Corpus {
  readonly options: CacheOptions & { store: string };
  readonly #psql: string;
  readonly #dimensions: number;
  readonly #nextVector: () => Float32Array;
  readonly #random = new Random(1);
  /** For each principal, an entry that the cache itself made. The rest are copies of it. */
  readonly #models = new Map<string, Entry>();
  readonly #counts = new Map<string, number>();
  /** An even sample of the entries, from which rewordings are made. */
  readonly #sample: { n: number; vector: Float32Array }[] = [];
  readonly #sampleSize: number;
  #size = 0;

  constructor(store: string, psql: string, dimensions: number, sampleSize: number) {
    const embedder = { id: EMBEDDER_ID, dimensions };
    this.options = { store, embedder, minSimilarity: 0.8, maxEntries: 2 ** 31, storeTimeoutMs: 20_000 };
    this.#psql = psql;
    this.#dimensions = dimensions;
    this.#sampleSize = sampleSize;
    this.#nextVector = vectorSource({ dimensions, distribution: 'natural' });
  }

  /** A request that is stored at every size. */
  get exactRepeat(): { principal: string; prompt: string } {
    return { principal: LARGE, prompt: questionOf(0) };
  }

  async growTo(size: number): Promise<void> {
    if (this.#size === 0) await this.#storeModels();
    const client = new pg.Client(this.options.store);
    await client.connect();
    for (const principal of this.#models.keys())
      await client.query(`DROP INDEX IF EXISTS ${graphOf(this.#spaceOf(principal)).name}`);
    const psql = spawn(this.#psql, ['-Xq', '-v', 'ON_ERROR_STOP=1', this.options.store], {
      stdio: ['pipe', 'inherit', 'inherit'],
    });
    const [[code]] = await Promise.all([once(psql, 'exit'), pipeline(this.#script(size), psql.stdin)]);
    if (code !== 0) throw new Error('Loading the entries failed.');
    await client.query(listingsOf('vetocache_entries', 'now()', 'FALSE'));
    await client.query('VACUUM ANALYZE');
    for (const [principal, count] of this.#counts) {
      const { name, on } = graphOf(this.#spaceOf(principal));
      if (count >= LARGE_SPACE) await client.query(`CREATE INDEX ${name} ON ${on}`);
    }
    await client.query('CHECKPOINT').finally(() => client.end());
  }

  /** Rewordings of stored questions, and as many new questions, which lie just as near. */
  probes(): Probe[] {
    return this.#random.shuffled(this.#sample).map(({ n, vector }, at) => {
      const noise = (NOISE.least + (NOISE.most - NOISE.least) * this.#random.next()) / Math.sqrt(vector.length);
      const asked = at % 2 === 0 ? n : this.#size + n;
      const request = {
        principal: principalOf(n),
        prompt: `what is the meaning of error ${asked}`,
        vector: Array.from(vector, (value) => value + noise * this.#random.normal()),
      };
      return { request, answer: answerOf(asked) };
    });
  }

  async #storeModels(): Promise<void> {
    const cache = await createCache({ ...this.options, index: 'store' });
    if (cache.stats().entries > 0) throw new Error('The store holds entries; give the benchmark an empty one.');
    for (const n of Array(2 * TENANTS).keys())
      await cache.set({ principal: principalOf(n), prompt: questionOf(n), vector: this.#nextVector() }, answerOf(n));
    await cache.close();
    const store = await openStore(this.options.store, 'store');
    await store.index?.maintain();
    for await (const ids of store.find({ kind: 'answer' }))
      for (const entry of await store.get(ids)) this.#models.set(entry.principal, entry);
    await store.close();
    this.#size = 2 * TENANTS;
  }

  #spaceOf(principal: string): Space {
    return spaceOf((this.#models.get(principal) as Entry).scope, EMBEDDER_ID, this.#dimensions);
  }

  #nextEntry(): Entry {
    const [n, vector] = [this.#size++, this.#nextVector()];
    const model = this.#models.get(principalOf(n)) as Entry;
    const place = this.#sample.length < this.#sampleSize ? this.#sample.length : this.#random.below(n);
    if (place < this.#sampleSize) this.#sample[place] = { n, vector };
    this.#counts.set(model.principal, (this.#counts.get(model.principal) ?? 0) + 1);
    const payload = model.payload.replace(/\d+: /, `${n}: `);
    const exactKey = hash('sha256', `${n}`, 'base64url');
    return { ...model, id: randomUUID(), exactKey, text: questionOf(n), payload, vector };
  }

  *#script(size: number): Generator<string> {
    // No triggers, and no checks of foreign keys.
    yield 'SET session_replication_role = replica;\n';
    while (this.#size < size) {
      const entries = Array.from({ length: Math.min(1000, size - this.#size) }, () => this.#nextEntry());
      const rows = entries.map((entry) => toValues(entry).map(toField).join('\t'));
      yield `COPY vetocache_entries (${COLUMNS}) FROM STDIN;\n${rows.join('\n')}\n\\.\n`;
      const vectors = entries.map(({ id, principal, expiresAt, vector }) =>
        [id, this.#spaceOf(principal).name, expiresAt, toHalfvec(vector as Float32Array)].join('\t'),
      );
      yield `COPY vetocache_vectors FROM STDIN;\n${vectors.join('\n')}\n\\.\n`;
    }
  }
}
