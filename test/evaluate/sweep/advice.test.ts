import { expect, it } from 'vitest';
import { rate } from '../../../src/evaluate/statistics.js';
import { sweepAdvice } from '../../../src/evaluate/sweep/advice.js';

const point = (value, hits, wrong = 0, unjudgedHits = 0) => ({
  profile: 'strict',
  value,
  hitRate: rate(hits, 1000),
  falseHitsPerServedHit: rate(wrong, hits - unjudgedHits),
  unjudgedHits,
});

const adviceFor = (threshold) =>
  sweepAdvice({
    floors: [{ profile: 'strict', minSimilarity: 0.8 }],
    threshold,
    size: [point(10, 100), point(300, 499), point(1000, 500)],
    shards: [point(1, 500, 2), point(8, 200)],
  })
    .map(({ text }) => text)
    .join('\n');

it.each([
  ['more hits at no more risk', [point(0.6, 600, 9), point(0.7, 550, 2)], /try --min-similarity 0\.7/],
  ['fewer false hits for nothing', [point(0.85, 498, 0), point(0.99, 100, 0)], /try --min-similarity 0\.85/],
  ['nothing better', [point(0.6, 600, 3), point(0.99, 100, 0)], /Keep --min-similarity 0\.8, which serves 50/],
  ['hits that nobody has labelled', [point(0.6, 900, 0, 800)], /Keep .* no label.*--mode shadow/s],
])('advises on a floor, given %s', (_, threshold, advice) => {
  expect(adviceFor(threshold)).toMatch(advice);
});

it('names the size that the traffic needs, and what unshared replicas lose', () => {
  expect(adviceFor([])).toMatch(/--max-entries at 300 or more.*one --store.*20\.0% instead of 50\.0%/s);
});
