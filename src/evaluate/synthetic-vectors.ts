import { Random } from './random.js';

/** The share of a vector's energy that it has in common with all others, with its topic and with its cluster. */
const SHARES = {
  /** Prunes about like text-embedding-3-small. */
  broad: { shared: 0.15, topic: 0.3, cluster: 0.42 },
  narrow: { shared: 0.45, topic: 0.2, cluster: 0.25 },
  /** Like text-embedding-ada-002, where unrelated texts score 0.7. */
  crowded: { shared: 0.7, topic: 0.1, cluster: 0.12 },
};

export type Distribution = keyof typeof SHARES;
export const DISTRIBUTIONS = Object.keys(SHARES) as Distribution[];

const TOPICS = 50;
const CLUSTERS = 5000;
const NORMALS = 2 ** 14;

export interface VectorSourceOptions {
  dimensions: number;
  distribution: Distribution;
  seed?: number;
}

/**
 * An endless, repeatable supply of unit vectors that cluster as embeddings do. Draw rows and queries from one source:
 * another seed has other topics.
 */
export function vectorSource({ dimensions, distribution, seed = 1 }: VectorSourceOptions): () => Float32Array {
  const { shared, topic, cluster } = SHARES[distribution];
  const random = new Random(seed);
  // Drawn from a table, since a logarithm for each of a billion components would take longer than the benchmark.
  const half = Array.from({ length: NORMALS / 2 }, () => random.normal());
  const normals = Float32Array.from(half.flatMap((value) => [value, -value]));
  /** The centre, plus a random direction of the given energy. */
  const around = (centre: Float32Array, energy: number): Float32Array => {
    const vector = new Float32Array(dimensions);
    for (let i = 0, bits = 0; i < dimensions; i++) {
      bits = i & 1 ? bits >> 16 : random.bits();
      vector[i] = normals[bits & (NORMALS - 1)] as number;
    }
    const scale = Math.sqrt(energy) / lengthOf(vector);
    for (let i = 0; i < dimensions; i++) vector[i] = (centre[i] as number) + scale * (vector[i] as number);
    return vector;
  };
  const common = around(new Float32Array(dimensions), shared);
  const topics = Array.from({ length: TOPICS }, () => around(common, topic));
  const clusters = Array.from({ length: CLUSTERS }, (_, i) => around(topics[i % TOPICS] as Float32Array, cluster));
  return () => normalise(around(random.pick(clusters), 1 - shared - topic - cluster));
}

function lengthOf(vector: Float32Array): number {
  let energy = 0;
  for (let i = 0; i < vector.length; i++) energy += (vector[i] as number) * (vector[i] as number);
  return Math.sqrt(energy);
}

function normalise(vector: Float32Array): Float32Array {
  const scale = 1 / lengthOf(vector);
  for (let i = 0; i < vector.length; i++) vector[i] = (vector[i] as number) * scale;
  return vector;
}
