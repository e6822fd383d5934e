import { describe, expect, it } from 'vitest';
import { Random } from '../../../src/evaluate/random.js';
import { isProvenUnder, trialsToProve, upperBound } from '../../../src/policies/consensus/bound.js';

function shareEverProven(trueRate, budget, risk) {
  const random = new Random(7);
  const runs = Array.from({ length: 600 }, () => {
    for (let trials = 1, wrong = 0; trials <= 1000; trials++) {
      if (random.next() < trueRate) wrong++;
      if (isProvenUnder(budget, wrong, trials, risk)) return true;
    }
    return false;
  });
  return runs.filter(Boolean).length / runs.length;
}

describe('the bound', () => {
  it('seldom proves a rule that is just at the budget, though it is asked after every trial', () => {
    expect(shareEverProven(0.05, 0.05, 0.05)).toBeLessThan(0.065);
  });

  it('proves a rule that is well within it', () => {
    expect(shareEverProven(0.01, 0.05, 0.05)).toBeGreaterThan(0.99);
  });

  it('lies above the observed rate, and falls as right trials come', () => {
    const bounds = [0, 100, 1000, 10_000].map((more) => upperBound(3, 3 + more, 0.01));
    expect(bounds[0]).toBe(1);
    expect(bounds).toEqual(bounds.toSorted((a, b) => b - a));
    expect(bounds[3]).toBeGreaterThan(3 / 10_003);
  });

  it('says how many more trials a proof takes', () => {
    const more = trialsToProve(0.01, 0, 100, 0.01);
    expect([0.95, 1].map((share) => isProvenUnder(0.01, 0, 100 + share * more, 0.01))).toEqual([false, true]);
    expect(trialsToProve(0.01, 2, 100, 0.01)).toBeUndefined();
  });
});
