import { expect, it } from 'vitest';
import { renderTerminal } from '../../../src/evaluate/report/terminal.js';
import { sweepReport } from '../../../src/evaluate/sweep/report.js';
import { sweep } from '../../../src/evaluate/sweep/sweep.js';
import { generateTraffic } from '../../../src/evaluate/traffic/generate.js';
import { settingsOf, silent } from '../support.js';

it('loses hits to a higher threshold, a smaller cache and more shards, with the gate and without', async () => {
  const { threshold, size, shards } = await sweep(settingsOf(), generateTraffic(300, 1), silent);
  for (const profile of ['strict', 'threshold']) {
    const hits = (points) => points.filter((point) => point.profile === profile).map(({ hitRate }) => hitRate.k);
    for (const falling of [hits(threshold), hits(size).reverse(), hits(shards)]) {
      expect(falling[0]).toBeGreaterThan(falling.at(-1));
    }
  }
  expect(shards.map(({ value }) => value)).toEqual([1, 4, 8, 1, 4, 8]);
});

it('states the floors at which sizes and shards are compared', async () => {
  const result = await sweep({ ...settingsOf(), minSimilarity: 0.61 }, generateTraffic(20, 1), silent);
  expect(renderTerminal(sweepReport(result))).toMatch(/strict at 0\.61, threshold at 0\.(?!61)\d/);
});
