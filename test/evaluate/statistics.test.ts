import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Random } from '../../src/evaluate/random.js';
import { auc, median, percentile, rate, rateOf, trialsNeeded } from '../../src/evaluate/statistics.js';

describe('rate', () => {
  it.each([
    [81, 263, 0.2553, 0.3662],
    [15, 148, 0.0624, 0.1605],
    [0, 20, 0, 0.1611],
    [29, 29, 0.883, 1],
  ])('gives %i of %i its Wilson interval', (k, n, low, high) => {
    expect(rate(k, n)).toEqual({ k, n, value: k / n, low: expect.closeTo(low, 4), high: expect.closeTo(high, 4) });
  });

  it('claims nothing where nothing was counted', () => {
    expect(rate(0, 0)).toEqual({ k: 0, n: 0, value: null, low: 0, high: 1 });
  });

  it.each([0.001, 0.01, 0.05])('needs exactly trialsNeeded(%f) clean trials', (bound) => {
    expect(rate(0, trialsNeeded(bound)).high).toBeLessThanOrEqual(bound);
    expect(rate(0, trialsNeeded(bound) - 1).high).toBeGreaterThan(bound);
  });
});

describe('auc', () => {
  it('is the share of pairs ranked rightly, a tie counting half', () => {
    const scores = fc.array(fc.integer({ min: -3, max: 12 }), { minLength: 1 });
    const agrees = (positives, negatives) => {
      const wins = positives.flatMap((p) => negatives.map((n) => (Math.sign(p - n) + 1) / 2));
      expect(auc(positives, negatives)).toBeCloseTo(wins.reduce((a, b) => a + b) / wins.length, 12);
    };
    fc.assert(fc.property(scores, scores, agrees), { seed: 1 });
  });

  it('needs both kinds', () => expect(auc([1], [])).toBeNull());
});

it('takes percentiles by nearest rank', () => {
  const values = Array.from({ length: 100 }, (_, at) => 100 - at);
  expect([0, 0.07, 0.5, 0.99, 1].map((share) => percentile(values, share))).toEqual([1, 7, 50, 99, 100]);
  expect([0, 0.5, 0.99].map((share) => percentile([30, 4, 100, 20, 5], share))).toEqual([4, 20, 100]);
  expect([median([30, 4, 100]), median(['a', 'abc', 'ab'], ({ length }) => length)]).toEqual([30, 2]);
});

describe('Random', () => {
  it('repeats itself for one seed only', () => {
    const draw = (seed) => new Random(seed).shuffled([1, 2, 3, 4, 5, 6, 7, 8]);
    expect(draw(1)).toEqual(draw(1));
    expect(draw(1)).not.toEqual(draw(2));
  });

  it("follows Zipf's law", () => {
    const draws = Array.from({ length: 20_000 }, new Random(1).zipf(['a', 'b', 'c']));
    const shares = ['a', 'b', 'c'].map((item) => rateOf(draws, (drawn) => drawn === item).value);
    expect(shares).toEqual([6 / 11, 3 / 11, 2 / 11].map((share) => expect.closeTo(share, 1.7)));
  });
});
