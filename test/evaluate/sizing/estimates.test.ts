import { describe, expect, it } from 'vitest';
import { hnswCrossover, judgeLookup, judgeSearch, largestStore } from '../../../src/evaluate/sizing/estimates.js';

const load = (p99Ms, perSecond = 1000) => ({ p99Ms, perSecond });
const stepsOf = (p99s) => Object.entries(p99s).map(([entries, p99Ms]) => ({ entries: +entries, loaded: load(p99Ms) }));

describe('the largest store', () => {
  it.each([
    ['lies between two sizes', { 1000: 4, 2000: 8, 4000: 16 }, 1e9, [2500, 'interpolated', 'p99', 2000]],
    ['lies beyond the last', { 1000: 2, 2000: 3 }, 1e9, [6600, 'extrapolated', 'p99', 2000]],
    ['is cut short by memory', { 1000: 2, 2000: 3 }, 4321, [4300, 'extrapolated', 'memory', 2000]],
    [
      'is not hidden by a hiccup at a small size',
      { 1000: 30, 2000: 10, 4000: 20 },
      1e9,
      [2000, 'measured', 'p99', 2000],
    ],
    ['does not exist', { 1000: 11, 2000: 20 }, 1e9, [0, 'measured', 'p99', 0]],
  ])('%s', (_, p99s, fits, [entries, basis, limit, measured]) => {
    expect(largestStore(stepsOf(p99s), 10, fits)).toEqual({ entries, basis, limit, measured });
  });
});

describe('the verdict', () => {
  const trial = { entries: 1000, loaded: load(20, 800), saturated: load(60, 1000), steady: load(5) };
  const target = { entries: 1000, p99Ms: 10, qps: null };

  it.each([
    ['at the concurrency', {}, { meets: false, basis: 'measured', p99Ms: 20, capacity: 1000 }],
    ['at the rate, where there is one', { qps: 400 }, { meets: true, basis: 'measured', p99Ms: 5, capacity: 1000 }],
    ['of a rate above the capacity', { qps: 1001 }, { meets: false, basis: 'measured', p99Ms: null, capacity: 1000 }],
    [
      'of a size not reached',
      { entries: 2000, p99Ms: 40 },
      { meets: true, basis: 'extrapolated', p99Ms: 40, capacity: 500 },
    ],
    ['of a rate too high for a size not reached', { entries: 2000, qps: 600 }, { meets: false, p99Ms: null }],
  ])('%s', (_, change, verdict) => {
    expect(judgeSearch(trial, { ...target, ...change })).toMatchObject(verdict);
  });

  it('scales only the search in a whole lookup', () => {
    const stages = [{ stage: 'search', perSecond: 4000 }];
    const verdict = judgeLookup({ ...trial, stages }, { ...target, entries: 5000 });
    expect(verdict).toMatchObject({ basis: 'extrapolated', p99Ms: 40, capacity: 500 });
  });
});

describe('the crossover with HNSW', () => {
  const trial = (exact, recall = 1) => ({
    entries: 1000,
    recall: { value: recall },
    exact: { loaded: load(1, exact) },
    hnsw: { loaded: load(1, 1000) },
  });

  it('starts from the largest size at which exact search was faster', () => {
    const steps = [4000, 16_000].map((entries, at) => ({ entries, loaded: load(1, [1500, 400][at]) }));
    expect([hnswCrossover(trial(3000), []), hnswCrossover(trial(3000), steps)]).toEqual([3000, 6000]);
  });

  it('is not given where HNSW leads already, or finds too little', () => {
    expect([hnswCrossover(trial(900), []), hnswCrossover(trial(3000, 0.9), [])]).toEqual([null, null]);
  });
});
