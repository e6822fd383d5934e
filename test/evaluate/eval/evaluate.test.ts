import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../../src/core/package-path.js';
import { evaluate } from '../../../src/evaluate/eval/evaluate.js';
import { Prices } from '../../../src/evaluate/eval/prices.js';
import { VETOES } from '../../../src/evaluate/eval/vetoes.js';
import { explain } from '../../../src/evaluate/explain.js';
import { loadPairs } from '../../../src/evaluate/pairs.js';
import { generateTraffic } from '../../../src/evaluate/traffic/generate.js';
import { settingsOf, silent } from '../support.js';

const input = { traffic: generateTraffic(1200, 1), pairs: await loadPairs(), prices: await Prices.load() };
const result = await evaluate(settingsOf(), input, silent);
const named = (runs, name) => runs.find((run) => run.name === name);

describe('results that would be too good to be true', () => {
  it.each(VETOES)('%s blocks distinct pairs that no other veto does', (veto) => {
    expect(result.pairs.vetoes.find((row) => row.veto === veto).blockedAlone).toBeGreaterThan(0);
  });

  it('the replay fills top-K, and serves from below its top', () => {
    expect(result.candidates.most).toBe(10);
    expect(result.candidates.several.value).toBeGreaterThan(0.5);
    expect(result.candidates.servedBelowFirst.k).toBeGreaterThan(0);
  });

  it('the traffic fools a cache without a gate, and one with vetoes alone', () => {
    expect(named(result.profiles, 'threshold').wrongHits).toBeGreaterThan(0);
    expect(result.ablation.findLast(({ name }) => name.startsWith('+ veto:')).wrongHits).toBeGreaterThan(0);
  });

  it('a change of word order scores 1.0 under hashed, and is refused all the same', async () => {
    const explained = await explain(settingsOf(), 'convert 100 USD to EUR', 'convert 100 EUR to USD');
    expect(explained).toMatchObject({ similarity: expect.closeTo(1, 6), serve: false, reason: 'veto:order' });
  });

  it('no module of the gate or the pipeline can reach a label', () => {
    const gate = readdirSync(packagePath('src', 'gate'), { recursive: true }).filter((name) => name.endsWith('.ts'));
    const reached = new Set([
      packagePath('src', 'cache', 'cache.ts'),
      ...gate.map((name) => packagePath('src', 'gate', name)),
    ]);
    const suspects = [];
    for (const file of reached) {
      const source = readFileSync(file, 'utf8');
      const name = relative(packagePath('src'), file);
      if (name.startsWith('evaluate') || /['/]pairs['/]|traffic\.json|\.jsonl/.test(source)) suspects.push(name);
      for (const [, path] of source.matchAll(/(?:from |import\()'(\.[^']+)\.js'/g))
        reached.add(join(dirname(file), `${path}.ts`));
    }
    expect([...reached]).toContain(packagePath('src', 'gate', 'gate.ts'));
    expect(suspects).toEqual([]);
  });
});

describe('an evaluation', () => {
  it('shows the gate gaining on the exact layer, with fewer wrong hits than cosine alone', () => {
    const [exact, threshold, strict] = result.profiles;
    expect(exact).toMatchObject({ semanticHits: 0, wrongHits: 0 });
    expect(strict.trueHits).toBeGreaterThan(exact.trueHits);
    expect(strict.cost).toBeLessThan(exact.cost);
    expect(strict.wrongHits).toBeLessThan(threshold.wrongHits / 5);
  });

  it('gains nothing from a random embedder', () => {
    expect(result.controls[0].hitRate).toEqual(named(result.profiles, 'exact').hitRate);
  });

  it('finds stale answers where volatile questions are allowed', () => {
    const [deny, ttl, allow] = result.volatilityPolicies.map(({ staleHits }) => staleHits);
    expect(allow).toBeGreaterThan(Math.max(deny, ttl));
  });

  it('accounts for every request, by turn and by reason', () => {
    const total = (counts) => counts.reduce((a, b) => a + b);
    expect([total(result.turns.map(({ hitRate }) => hitRate.n)), total(Object.values(result.reasons))]).toEqual([
      1200, 1200,
    ]);
  });

  it('has false positives on both sides of the reach of a veto', () => {
    const { withinReach, beyondReach } = result.pairs.falsePositives.find(({ profile }) => profile === 'threshold');
    expect(Math.min(withinReach.k, beyondReach.k)).toBeGreaterThan(0);
  });
});
