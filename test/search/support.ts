import { expect, onTestFinished } from 'vitest';
import { VectorIndex } from '../../src/search/index.js';

/** Repeatable numbers from 0 up to 1. */
export function seeded(seed) {
  let state = seed | 0;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    const once = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
    return ((twice ^ (twice >>> 15)) >>> 0) / 2 ** 32;
  };
}

export function vectorOf(dimensions, component) {
  const vector = new Float32Array(dimensions);
  for (let i = 0; i < dimensions; i++) vector[i] = component(i);
  return vector;
}

export const randomVector = (random, dimensions) => vectorOf(dimensions, () => random() - 0.5);

export function cosine(a, b) {
  let [product, aEnergy, bEnergy] = [0, 0, 0];
  for (let i = 0; i < a.length; i++) {
    product += a[i] * b[i];
    aEnergy += a[i] * a[i];
    bEnergy += b[i] * b[i];
  }
  return product / Math.sqrt(aEnergy * bEnergy);
}

/** Options that send even the smallest search to the workers. */
export const pooled = (threads) => ({ threads, inlineWork: 1 });

/** An index that closes with the test. Each row's id is its position. */
export function indexOf(rows, { budget, inlineWork, arrangedRows, ...options } = {}) {
  const index = new VectorIndex(
    { dimensions: rows[0]?.length, threads: 0, ...options },
    budget,
    inlineWork,
    arrangedRows,
  );
  onTestFinished(() => index.close());
  for (const [id, row] of rows.entries()) index.add(id, row);
  return index;
}

/** Holds the hits to float64, but for what float32 rounding leaves open. `rows` is an array, or a map from id. */
export function expectNearest(hits, rows, query, { k = 10, minScore = -1 } = {}) {
  const tolerance = (query.length + 8) * 2 ** -23;
  const truth = new Map([...rows.entries()].map(([id, row]) => [id, cosine(query, row)]));
  const found = new Set(hits.map(({ id }) => id));
  const lowest = hits.length === k ? hits.at(-1).score : minScore;

  expect(hits.length).toBeLessThanOrEqual(k);
  expect(found.size).toBe(hits.length);
  expect(hits).toEqual(hits.toSorted((a, b) => b.score - a.score || a.id - b.id));
  const misscored = hits.filter(
    ({ id, score }) => !(Math.abs(score - truth.get(id)) <= tolerance && score >= minScore),
  );
  const missed = [...truth].filter(([id, score]) => !found.has(id) && score > lowest + tolerance);
  expect({ misscored, missed }).toEqual({ misscored: [], missed: [] });
}
