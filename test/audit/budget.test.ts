import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Evidence } from '../../src/audit/evidence.js';
import { Random } from '../../src/evaluate/random.js';
import { temporaryFolder } from '../support/proxy.js';
import { askPair, outcome, testCache } from './support.js';

const PATIENCE = { timeout: 20_000 };
const audit = { share: 1, maxPerHour: 100_000, errorBudget: 0.01 };

async function stream({ ask, cache }, count, rate, { from = 0, request } = {}) {
  const random = new Random(7);
  const outcomes = [];
  for (let serial = from; serial < from + count; serial++) {
    outcomes.push(outcome(await askPair(ask, serial, random.chance(rate), request)));
  }
  return { outcomes, report: await cache.report() };
}

describe('the error budget', () => {
  it('reports a planted 5% within its interval, trips at 1%, and recovers once the traffic is clean', async () => {
    const subject = await testCache({ audit });
    const { outcomes, report } = await stream(subject, 1000, 0.05);
    const measured = report.namespaces[0].falseHits;
    expect([measured.n, report.falseHits.n]).toEqual([1000, report.traffic.semantic]);
    expect(measured.low).toBeGreaterThan(0.01);
    for (const { low, high } of [measured, report.falseHits]) {
      expect(low).toBeLessThan(0.05);
      expect(high).toBeGreaterThan(0.05);
    }
    expect(report.namespaces).toMatchObject([{ namespace: 'default', overBudget: true }]);
    expect([outcomes[0], outcomes.at(-1)]).toEqual(['HIT semantic', 'MISS error_budget']);
    expect(subject.notices).toEqual([expect.stringMatching(/"default" is over its error budget of 1%/)]);

    expect(outcome(await askPair(subject.ask, 999, false))).toBe('HIT exact');
    expect(outcome(await askPair(subject.ask, 0, false, { namespace: 'other' }))).toBe('HIT semantic');

    const clean = await stream(subject, 1500, 0, { from: 1000 });
    expect(clean.outcomes.at(-1)).toBe('HIT semantic');
    expect(subject.notices.at(-1)).toMatch(/"default" serves semantic hits again/);
  });

  it('does not recover on comparisons that nobody could decide', () => {
    const credibleAfter = (unsure) => {
      const evidence = new Evidence('below');
      for (let count = 0; count < 2000; count++) evidence.add({ wrong: false, unsure, limit: 0.01 });
      return evidence.credible;
    };
    expect([credibleAfter(true), credibleAfter(false)]).toEqual([false, true]);
  });

  it('leaves a clean stream alone', async () => {
    const subject = await testCache({ audit });
    const { outcomes, report } = await stream(subject, 1000, 0);
    expect(new Set(outcomes)).toEqual(new Set(['HIT semantic']));
    expect(report.falseHits).toMatchObject({ k: 0, n: 1000 });
    expect(report.falseHits.high).toBeLessThan(0.01);
    expect(subject.notices).toEqual([]);
  });

  it('measures the same in shadow mode, where nothing is served', async () => {
    const subject = await testCache({ mode: 'shadow', audit: { errorBudget: 0.01 } });
    const random = new Random(3);
    let planted = 0;
    await subject.cache.set({ principal: 'acme', prompt: 'What is the code?' }, 'The code is 1111.');
    for (let count = 0; count < 600; count++) {
      const wrong = random.chance(0.05);
      planted += Number(wrong);
      expect(outcome(await subject.ask("what's the code", `The code is ${wrong ? 2222 : 1111}.`))).toBe('MISS shadow');
    }
    await expect
      .poll(async () => (await subject.cache.report()).falseHits, PATIENCE)
      .toMatchObject({ k: planted, n: 600 });
    expect((await subject.cache.report()).namespaces).toMatchObject([{ overBudget: true }]);
  });

  it('does not blame the cache for a model that disagrees with itself as often', async () => {
    const { ask, cache } = await testCache({ audit: { ...audit, exactShare: 1 } });
    const random = new Random(5);
    const answer = () => `The code is ${random.chance(0.3) ? 2222 : 1111}.`;
    await ask('What is the code?', 'The code is 1111.');
    for (let count = 0; count < 100; count++) await ask('What is the code?', answer());
    for (let count = 0; count < 400; count++) {
      await ask('What is the code?', answer());
      expect(outcome(await ask("what's the code", answer()))).toBe('HIT semantic');
    }
    await expect.poll(async () => (await cache.report()).falseHits.n, PATIENCE).toBe(400);
    const { noiseFloor, falseHits } = await cache.report();
    expect(noiseFloor.low).toBeGreaterThan(0.15);
    expect(falseHits.low).toBeGreaterThan(0.15);
  });

  it('trips on verdicts that people pass on unsure comparisons', async () => {
    const { ask, cache } = await testCache({ audit });
    await ask('How do I relax?', 'Take a slow walk outside.');
    for (let count = 0; count < 4; count++) await ask('how do I relax', 'Slow breathing exercises help most people.');
    const queue = await cache.decisions({ show: 'unsure' });
    expect((await cache.report()).falseHits).toMatchObject({ k: 0, n: 4, unsure: 4 });
    for (const { id } of queue) await cache.feedback(id, 'wrong');
    const { falseHits, namespaces } = await cache.report();
    expect(falseHits).toMatchObject({ k: 4, n: 4, unsure: 0 });
    expect(namespaces).toMatchObject([{ overBudget: true }]);
    expect(await cache.decisions({ show: 'unsure' })).toEqual([]);
  });

  it('binds lookups, other processes and restarts, until it is lifted', async () => {
    const store = join(temporaryFolder(), 'cache.db');
    const first = await testCache({ audit, store });
    await stream(first, 5, 1);
    await first.cache.invalidate({ all: true });
    await first.cache.close();

    const { cache } = await testCache({ audit, store });
    await cache.set({ principal: 'acme', prompt: 'What is the code?' }, 'The code is 1111.');
    const reworded = { principal: 'acme', prompt: "what's the code" };
    expect(outcome(await cache.lookup(reworded))).toBe('MISS error_budget');
    expect(await cache.set(reworded, 'The code is 2222.')).toBe(true);
    expect((await cache.report()).namespaces).toMatchObject([{ falseHits: { k: 6, n: 6 } }]);

    expect([await cache.resume('default'), await cache.resume('default')]).toEqual([true, false]);
    expect(outcome(await cache.lookup({ ...reworded, prompt: 'what is the code' }))).toBe('HIT semantic');
  });

  it('warns of a budget that nothing is measured against', async () => {
    const { notices } = await testCache({ audit: { errorBudget: 0.01 } });
    expect(notices).toEqual([expect.stringMatching(/audit.share is 0/)]);
  });
});
