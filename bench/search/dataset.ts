import { closeSync, existsSync, mkdirSync, openSync, readSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Distribution, vectorSource } from '../../src/evaluate/synthetic-vectors.js';
import { similarityFloor } from '../../src/models/open-embedder.js';
import { VectorIndex, type VectorIndexOptions } from '../../src/search/index.js';

export const QUERY_COUNT = 512;
/** The floor that `serve` gives an embedder of 1,536 dimensions. */
export const SERVED_FLOOR = similarityFloor('', { profile: 'strict' });

/** Vectors as raw float32 files in one folder, so that the peers read the very same ones. */
export class Dataset {
  readonly folder: string;
  readonly dimensions: number;
  readonly count: number;
  readonly queries: Float32Array[];

  constructor(folder: string, dimensions: number, count: number) {
    this.folder = folder;
    this.dimensions = dimensions;
    this.count = count;
    this.queries = Array.from(this.#read('queries.f32', QUERY_COUNT), (query) => query.slice());
  }

  query(turn: number): Float32Array {
    return this.queries[turn % QUERY_COUNT] as Float32Array;
  }

  /** Each row is valid until the next is read. */
  rows(): Generator<Float32Array> {
    return this.#read('rows.f32', this.count);
  }

  /** Resolves once the index has done its background work. */
  async index(options: Omit<VectorIndexOptions, 'dimensions'> = {}): Promise<VectorIndex> {
    const index = new VectorIndex({ dimensions: this.dimensions, ...options });
    for (const row of this.rows()) index.add(index.size, row);
    await index.settled();
    return index;
  }

  *#read(name: string, count: number): Generator<Float32Array> {
    const file = openSync(join(this.folder, name), 'r');
    const vector = new Float32Array(this.dimensions);
    for (let i = 0; i < count; i++) {
      readSync(file, vector);
      yield vector;
    }
    closeSync(file);
  }
}

/** Generated once for each work folder. A smaller set is the start of a larger one, with the same queries. */
export function synthetic(work: string, distribution: Distribution, count: number, dimensions = 1536): Dataset {
  const folder = join(work, `${distribution}-${dimensions}`);
  if (rowsIn(folder, dimensions) < count) writeVectors(folder, count, vectorSource({ dimensions, distribution }));
  return new Dataset(folder, dimensions, count);
}

export function rowsIn(folder: string, dimensions: number): number {
  const path = join(folder, 'rows.f32');
  return existsSync(path) ? statSync(path).size / (4 * dimensions) : 0;
}

/** Draws the queries, then `count` rows. */
export function writeVectors(folder: string, count: number, next: () => Float32Array): void {
  mkdirSync(folder, { recursive: true });
  writeFile(join(folder, 'queries.f32'), QUERY_COUNT, next);
  writeFile(join(folder, 'rows.f32'), count, next);
}

function writeFile(path: string, count: number, next: () => Float32Array): void {
  const file = openSync(`${path}.partial`, 'w');
  for (let i = 0; i < count; i++) writeFileSync(file, next());
  closeSync(file);
  renameSync(`${path}.partial`, path);
}
