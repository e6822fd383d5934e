import { describe, expect, it, onTestFinished } from 'vitest';
import { generatedSupply, sampleSupply } from '../../../src/evaluate/sizing/supply.js';
import { Testbed } from '../../../src/evaluate/sizing/testbed.js';
import { VectorIndex } from '../../../src/search/index.js';

describe('Testbed', () => {
  it.each([{ threads: 0 }, { threads: 2 }, { threads: 1, pooled: true }])(
    'answers as VectorIndex does: %o',
    async (way) => {
      const supply = generatedSupply(70, 'broad');
      const bed = new Testbed(supply);
      const index = new VectorIndex({ dimensions: 70, threads: 0 });
      onTestFinished(() => bed.rest());
      await bed.grow(2500);
      const nextRow = supply.rows();
      for (let id = 0; id < 2500; id++) index.add(id, nextRow());
      const hits = await bed.searcher({ ...way, minScore: 0.4 })(3);
      expect(hits).toHaveLength(10);
      expect(hits).toEqual(await index.search(supply.queries[3], { minScore: 0.4 }));
    },
  );

  it('fills up a small sample with rows that are near its own, but not equal', async () => {
    const { queries } = generatedSupply(256, 'broad');
    const bed = new Testbed(sampleSupply({ kind: 'file', name: 'a' }, queries.slice(0, 5), queries));
    await bed.grow(20);
    const [original, ...copies] = await bed.searcher({ threads: 0, minScore: 0.9 })(0);
    expect(original.id).toBe(0);
    expect(copies.map(({ id }) => id).sort((a, b) => a - b)).toEqual([5, 10, 15]);
    expect(copies[0].score).toBeLessThan(0.9999);
  });
});
