/** The modes of sentence-transformers, under its names and in the order in which it joins their results. */
export const POOLING_MODES = ['cls', 'max', 'mean', 'mean_sqrt_len_tokens', 'weightedmean', 'lasttoken'] as const;

export type PoolingMode = (typeof POOLING_MODES)[number];

/** But for `max`, each mode is a weighted sum of the tokens. */
const WEIGHTS: Record<Exclude<PoolingMode, 'max'>, (token: number, count: number) => number> = {
  cls: (token) => Number(token === 0),
  mean: (_, count) => 1 / count,
  mean_sqrt_len_tokens: (_, count) => 1 / Math.sqrt(count),
  weightedmean: (token, count) => (2 * (token + 1)) / (count * (count + 1)),
  lasttoken: (token, count) => Number(token === count - 1),
};

function poolBy(mode: PoolingMode, tokens: Float32Array, dimensions: number): Float64Array {
  const count = tokens.length / dimensions;
  const pooled = new Float64Array(dimensions).fill(mode === 'max' ? Number.NEGATIVE_INFINITY : 0);
  for (let token = 0; token < count; token++) {
    const weight = mode === 'max' ? 1 : WEIGHTS[mode](token, count);
    for (let at = 0; at < dimensions; at++) {
      const value = weight * (tokens[token * dimensions + at] as number);
      const before = pooled[at] as number;
      pooled[at] = mode === 'max' ? Math.max(before, value) : before + value;
    }
  }
  return pooled;
}

/** Makes a text's vector from those of its tokens, which lie end to end. */
export function pool(modes: readonly PoolingMode[], tokens: Float32Array, dimensions: number): Float32Array {
  const vector = new Float32Array(modes.length * dimensions);
  for (const [position, mode] of modes.entries()) vector.set(poolBy(mode, tokens, dimensions), position * dimensions);
  return vector;
}
