import { describe, expect, it } from 'vitest';
import { percentile } from '../../src/evaluate/statistics.js';
import { vectorSource } from '../../src/evaluate/synthetic-vectors.js';

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

describe('benchmark vectors', () => {
  it('repeat for one seed and differ for another', () => {
    const first = (seed) => vectorSource({ dimensions: 9, distribution: 'broad', seed })();
    expect(first(3)).toEqual(first(3));
    expect(first(3)).not.toEqual(first(4));
  });

  it('natural: strangers score 0.22, and vary as if in far fewer dimensions, though no coordinate stands out', () => {
    const vectors = Array.from({ length: 250 }, vectorSource({ dimensions: 768, distribution: 'natural' }));
    const scores = vectors.flatMap((a, i) => vectors.slice(0, i).map((b) => dot(a, b)));
    expect(dot(vectors[0], vectors[0])).toBeCloseTo(1, 5);
    expect(percentile(scores, 0.5)).toBeCloseTo(0.22, 1);
    // Isotropic vectors would give 0.04.
    expect(percentile(scores, 0.75) - percentile(scores, 0.25)).toBeGreaterThan(0.07);
    const leadingEnergy = vectors.map((vector) => dot(vector.subarray(0, 64), vector));
    expect(percentile(leadingEnergy, 0.5)).toBeCloseTo(64 / 768, 1);
  });

  it.each([
    ['broad', 0.15, 0.45, 0.87],
    ['narrow', 0.45, 0.65, 0.9],
    ['crowded', 0.7, 0.8, 0.92],
  ])('%s: strangers score %f, one topic %f and one cluster %f', (distribution, strangers, topic, cluster) => {
    const vectors = Array.from({ length: 250 }, vectorSource({ dimensions: 768, distribution }));
    const scores = vectors.flatMap((a, i) => vectors.slice(0, i).map((b) => dot(a, b)));
    expect(dot(vectors[0], vectors[0])).toBeCloseTo(1, 5);
    expect(percentile(scores, 0.5)).toBeCloseTo(strangers, 1);
    expect(percentile(scores, 0.99)).toBeCloseTo(topic, 1);
    expect(percentile(scores, 1)).toBeCloseTo(cluster, 1);
  });
});
