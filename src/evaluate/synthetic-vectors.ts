import { Random } from './random.js';

/** `shared`, `topic` and `cluster` are the shares of a vector's energy that it has in common with those others. */
const SHAPES = {
  /** Prunes about like text-embedding-3-small. As in real embeddings, a few axes carry most of the variance. */
  natural: { shared: 0.22, topic: 0.27, cluster: 0.36, topics: 30, isotropic: false },
  broad: { shared: 0.15, topic: 0.3, cluster: 0.42, topics: 50, isotropic: true },
  narrow: { shared: 0.45, topic: 0.2, cluster: 0.25, topics: 50, isotropic: true },
  /** Unrelated vectors score 0.7, as with text-embedding-ada-002. */
  crowded: { shared: 0.7, topic: 0.1, cluster: 0.12, topics: 50, isotropic: true },
};

export type Distribution = keyof typeof SHAPES;
export const DISTRIBUTIONS = Object.keys(SHAPES) as Distribution[];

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
  const { shared, topic, cluster, topics: topicCount, isotropic } = SHAPES[distribution];
  const random = new Random(seed);
  // Drawn from a table, since a logarithm for each of a billion components would take longer than the benchmark.
  const half = Array.from({ length: NORMALS / 2 }, () => random.normal());
  const normals = Float32Array.from(half.flatMap((value) => [value, -value]));
  const even = new Float32Array(dimensions).fill(1);
  const uneven = even.map((_, axis) => Math.sqrt((axis + 8) ** -0.95 * Math.exp(-axis / 1400)));
  /** The centre, plus a random direction of the given energy. */
  const around = (centre: Float32Array, energy: number, deviations = isotropic ? even : uneven): Float32Array => {
    const vector = new Float32Array(dimensions);
    for (let i = 0, bits = 0; i < dimensions; i++) {
      bits = i & 1 ? bits >> 16 : random.bits();
      vector[i] = (normals[bits & (NORMALS - 1)] as number) * (deviations[i] as number);
    }
    const scale = Math.sqrt(energy) / lengthOf(vector);
    for (let i = 0; i < dimensions; i++) vector[i] = (centre[i] as number) + scale * (vector[i] as number);
    return vector;
  };
  const common = around(new Float32Array(dimensions), shared, even);
  const topics = Array.from({ length: topicCount }, () => around(common, topic));
  const clusters = Array.from({ length: CLUSTERS }, (_, i) => around(topics[i % topicCount] as Float32Array, cluster));
  const next = (): Float32Array => normalise(around(random.pick(clusters), 1 - shared - topic - cluster));
  if (isotropic) return next;
  const rotate = randomRotation(dimensions, random);
  return () => rotate(next());
}

/**
 * Hides which axes are the strong ones. Each round turns random pairs of coordinates by 45°, so that every
 * coordinate soon draws on all: a dense matrix would take a hundred times as long.
 */
function randomRotation(dimensions: number, random: Random): (vector: Float32Array) => Float32Array {
  const axes = Array.from({ length: dimensions }, (_, axis) => axis);
  const rounds = Array.from({ length: Math.ceil(Math.log2(dimensions)) + 1 }, () => random.shuffled(axes));
  const pairs = Int32Array.from(rounds.flatMap((order) => order.slice(dimensions % 2)));
  return (vector) => {
    for (let at = 0; at < pairs.length; at += 2) {
      const first = pairs[at] as number;
      const second = pairs[at + 1] as number;
      const a = vector[first] as number;
      const b = vector[second] as number;
      vector[first] = (a + b) * Math.SQRT1_2;
      vector[second] = (b - a) * Math.SQRT1_2;
    }
    return vector;
  };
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
