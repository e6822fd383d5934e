import { describe, expect, it } from 'vitest';
import { addTrial, noEvidence } from '../../../src/policies/consensus/evidence.js';
import { progressOf } from '../../../src/policies/consensus/progress.js';

const BUDGET = 0.01;

/** 3,000 trials over two common answers, in which `lostOf(at)` may name a real answer that the rule missed. */
function progressAfter(lostOf, rule = 0) {
  const evidence = noEvidence();
  for (let at = 1; at <= 3000; at++) {
    const answer = at % 2 ? 'yes' : 'no';
    addTrial(evidence, { time: at, answer: lostOf(at) ?? answer, weight: 1, proposed: { answer, rule } }, BUDGET);
  }
  return progressOf({ scope: 's', namespace: 'n', model: 'm' }, evidence, BUDGET, false);
}

describe('evidence', () => {
  it('lets a rule serve whose few errors fall on a common answer', () => {
    expect(progressAfter((at) => (at % 1000 === 0 ? 'yes' : undefined))).toMatchObject({
      state: 'serving',
      k: 3,
      n: 3000,
    });
  });

  it('suspends it where as many fall on a rare one', () => {
    expect(progressAfter((at) => (at % 1000 === 0 ? 'fraud' : undefined))).toMatchObject({ state: 'suspended', k: 3 });
  });

  it('begins again after a run of errors, however long the good record', () => {
    expect(progressAfter((at) => (at > 2990 ? 'new' : undefined))).toMatchObject({ state: 'measuring', drifts: 2 });
  });
});
