import { describe, expect, it } from 'vitest';
import { calibrate } from '../../../src/evaluate/calibrate/calibrate.js';
import { Curve } from '../../../src/evaluate/calibrate/operating-point.js';
import { recommend } from '../../../src/evaluate/calibrate/recommend.js';
import { loadPairs } from '../../../src/evaluate/pairs.js';
import { jsonLines, orderPairs, scratchFile, settingsOf, silent } from '../support.js';

const run = async (rows, target) =>
  calibrate(settingsOf(), await loadPairs([scratchFile('pairs.jsonl', jsonLines(rows))]), target, silent);

/** Served trials, `count` of them in each of `parts`. */
const served = (count, reuse, similarity, parts = ['tune', 'held-out']) =>
  parts.flatMap((part) => Array(count).fill({ pair: { reuse, part }, served: true, reason: 'semantic', similarity }));

const recommendFor = (trials, bound) =>
  recommend(
    [new Curve('strict', trials)],
    trials.map(({ pair }) => pair),
    bound,
  );

describe('the best floor', () => {
  const curve = new Curve('strict', [
    ...served(5, true, 0.99),
    ...served(1, false, 0.95),
    ...served(20, true, 0.9),
    ...served(3, false, 0.85),
    ...served(10, true, 0.8),
  ]);

  it('rises with the cost of a wrong answer', () => {
    expect([1, 10, 100, Infinity].map((lambda) => curve.bestFloor(lambda))).toEqual([0.8, 0.9, 0.99, 0.99]);
  });

  it('is none where the nearest pairs are the wrong ones', () => {
    expect(new Curve('strict', [...served(1, false, 1), ...served(5, true, 0.9)]).bestFloor(10)).toBeNull();
  });

  it('does not count an exact repeat as its gain', () => {
    const repeat = { pair: { reuse: true, part: 'held-out' }, served: true, reason: 'exact', similarity: 1 };
    const point = new Curve('strict', [repeat, ...served(1, true, 0.9)]).heldBack(0.5);
    expect(point).toMatchObject({ hitRate: { k: 2, n: 2 }, hitsBeyondExact: 1 });
  });
});

describe('a recommendation', () => {
  const trials = [...served(200, true, 0.95), ...served(10, false, 0.85), ...served(100, true, 0.8)];

  it('takes as many hits as the bound allows', () => {
    expect(recommendFor(trials, 0.02)).toMatchObject({ verdict: 'configure', heldBack: { minSimilarity: 0.95 } });
    expect(recommendFor(trials, 0.1)).toMatchObject({ verdict: 'configure', heldBack: { minSimilarity: 0.8 } });
  });

  it('goes by the upper bound, not the rate', () => {
    expect(recommendFor(trials, 0.01)).toMatchObject({
      verdict: 'too-few-pairs',
      message: expect.stringContaining('381'),
    });
  });

  it('goes by the held-back pairs', () => {
    expect(recommendFor([...trials, ...served(30, false, 0.99, ['held-out'])], 0.05).verdict).toBe('leave-off');
  });

  it('tests strict before a balanced that did better on the tuning half', () => {
    const strict = [...served(100, true, 0.95), ...served(10, false, 0.5)];
    const choose = (balanced) =>
      recommend(
        [new Curve('balanced', [...strict, ...balanced]), new Curve('strict', strict)],
        strict.map(({ pair }) => pair),
        0.05,
      );
    const more = served(20, true, 0.95);
    expect(choose([...more, ...served(4, false, 0.95, ['held-out'])])).toMatchObject({
      verdict: 'configure',
      heldBack: { profile: 'strict' },
    });
    expect(choose(more)).toMatchObject({ verdict: 'configure', heldBack: { profile: 'balanced' } });
  });

  it('is not made without distinct pairs', () => {
    expect(recommendFor(served(1000, true, 0.9), 0.05).verdict).toBe('too-few-pairs');
  });
});

describe('calibration through the pipeline', () => {
  it('recommends a gated profile, even where cosine alone would pass', async () => {
    const { recommendation, auc, pairs, best } = await run(orderPairs(200), { maxFalseHitRate: 0.05 });
    expect(recommendation).toMatchObject({
      verdict: 'configure',
      heldBack: { profile: 'strict', hitRate: { value: 1 } },
    });
    expect([auc, pairs.adversarial, best.length]).toEqual([{ overall: 1, adversarial: 1 }, 200, 12]);
  });

  it('keeps to a profile that was asked for', async () => {
    const { recommendation } = await run(orderPairs(200), { maxFalseHitRate: 0.05, profile: 'balanced' });
    expect(recommendation.heldBack.profile).toBe('balanced');
  });

  it('says to leave the layer off where the gate cannot tell the labels apart', async () => {
    const { recommendation } = await run(
      orderPairs(200, (order) => order % 3 === 0),
      { maxFalseHitRate: 0.05 },
    );
    expect(recommendation.message).toMatch(/^Leave the semantic layer off/);
  });
});
