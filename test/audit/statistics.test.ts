import { describe, expect, it } from 'vitest';
import { Evidence } from '../../src/audit/evidence.js';
import { measuredRate } from '../../src/audit/rate.js';
import { Random } from '../../src/evaluate/random.js';

/** How many samples it took to become credible, checking after each; nothing if it never did. */
function samplesUntilCredible(evidence, rate, random, most) {
  for (let count = 1; count <= most; count++) {
    evidence.add({ wrong: random.chance(rate), limit: 0.01 });
    if (evidence.credible) return count;
  }
  return undefined;
}

const runs = (count, run) => Array.from({ length: count }, (_, seed) => run(new Random(seed + 1)));

describe('the sequential test', () => {
  it.each(['above', 'below'])('seldom claims "%s" of a rate exactly at the limit, checked at every sample', (claim) => {
    const alarms = runs(300, (random) => samplesUntilCredible(new Evidence(claim), 0.01, random, 3000)).filter(Boolean);
    expect(alarms.length / 300).toBeLessThanOrEqual(0.05);
  });

  it('finds 5% against a limit of 1%, mostly within 200 samples', () => {
    const needed = runs(200, (random) => samplesUntilCredible(new Evidence('above'), 0.05, random, 1500));
    expect(needed).not.toContain(undefined);
    expect(needed.sort((a, b) => a - b)[100]).toBeLessThan(200);
  });

  it('finds a change after a long clean run', () => {
    const [evidence, random] = [new Evidence('above'), new Random(1)];
    expect(samplesUntilCredible(evidence, 0, random, 50_000)).toBeUndefined();
    expect(samplesUntilCredible(evidence, 0.05, random, 1500)).toBeDefined();
  });

  it('needs hundreds of clean samples to be sure of less than 1%', () => {
    const needed = samplesUntilCredible(new Evidence('below'), 0, new Random(1), 1000);
    expect(needed).toBeGreaterThan(300);
    expect(needed).toBeLessThan(600);
  });
});

describe('the interval', () => {
  it('holds the true rate at every look, in 95% of runs', () => {
    const escapes = runs(200, (random) => {
      const counts = { same: 0, different: 0, unsure: 0 };
      for (let count = 1; count <= 1000; count++) {
        counts[random.chance(0.05) ? 'different' : 'same']++;
        const { low, high } = count % 5 === 0 ? measuredRate(counts) : { low: 0, high: 1 };
        if (low > 0.05 || high < 0.05) return true;
      }
      return false;
    });
    expect(escapes.filter(Boolean).length / 200).toBeLessThanOrEqual(0.05);
  });

  it('says nothing without samples, narrows with them, and keeps the unsure apart', () => {
    expect(measuredRate({ same: 0, different: 0, unsure: 0 })).toMatchObject({ value: null, low: 0, high: 1 });
    const rate = measuredRate({ same: 8500, different: 500, unsure: 1000 });
    expect(rate).toMatchObject({ k: 500, n: 10_000, value: 0.05, unsure: 1000 });
    expect(rate.low).toBeGreaterThan(0.04);
    expect(rate.high).toBeLessThan(0.06);
    expect(rate.worstCase).toBeGreaterThan(0.15);
  });
});
