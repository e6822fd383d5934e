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
const GAUSSIAN_BITS = 14;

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
  const noise = new Noise(seed);
  const common = noise.around(new Float32Array(dimensions), shared);
  const topics = Array.from({ length: TOPICS }, () => noise.around(common, topic));
  const clusters = Array.from({ length: CLUSTERS }, (_, i) =>
    noise.around(topics[i % TOPICS] as Float32Array, cluster),
  );
  return () => {
    const centre = clusters[noise.next() % CLUSTERS] as Float32Array;
    return normalise(noise.around(centre, 1 - shared - topic - cluster));
  };
}

class Noise {
  // Sampled from a table, since a logarithm for each of a billion components would take longer than the benchmark.
  readonly #gaussians = new Float32Array(2 ** GAUSSIAN_BITS);
  #state: number;

  constructor(seed: number) {
    this.#state = seed | 0;
    const uniform = (): number => (this.next() + 1) / 2 ** 32;
    for (let i = 0; i < this.#gaussians.length; i += 2) {
      const value = Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
      this.#gaussians.set([value, -value], i);
    }
  }

  next(): number {
    this.#state = (this.#state + WEYL_STEP) | 0;
    return scramble(this.#state) >>> 0;
  }

  /** The centre, plus a random direction of the given energy. */
  around(centre: Float32Array, energy: number): Float32Array {
    const vector = new Float32Array(centre.length);
    const gaussians = this.#gaussians;
    let state = this.next() | 0;
    for (let i = 0; i < vector.length; i++) {
      state = (state + WEYL_STEP) | 0;
      vector[i] = gaussians[scramble(state) >>> (32 - GAUSSIAN_BITS)] as number;
    }
    const scale = Math.sqrt(energy) / lengthOf(vector);
    for (let i = 0; i < vector.length; i++) vector[i] = (centre[i] as number) + scale * (vector[i] as number);
    return vector;
  }
}

const WEYL_STEP = 0x9e3779b9 | 0;

/** The finaliser of MurmurHash3. */
function scramble(state: number): number {
  const once = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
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
