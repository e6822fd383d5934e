import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { VectorIndex } from '../../src/search/index.js';
import { availableKernels } from '../../src/search/kernels.js';
import { KERNEL_NAMES } from '../../src/search/layout.js';
import { expectNearest, indexOf, pooled, randomVector, seeded, vectorOf } from './support.js';

const cases = fc.record({
  seed: fc.integer(),
  dimensions: fc.oneof(fc.integer({ min: 1, max: 200 }), fc.constantFrom(15, 16, 17, 63, 64, 65, 384, 1537)),
  rowCount: fc.integer({ min: 1, max: 150 }),
  pruning: fc.boolean(),
  searches: fc.array(
    fc.record({ k: fc.integer({ min: 1, max: 200 }), minScore: fc.constantFrom(undefined, -0.2, 0, 0.1, 0.5) }),
    { minLength: 1, maxLength: 20 },
  ),
});

describe.each(availableKernels())('the %s kernel', (kernel) => {
  it('matches float64, whatever the sizes', async () => {
    const property = fc.asyncProperty(cases, async ({ seed, dimensions, rowCount, pruning, searches }) => {
      const random = seeded(seed);
      const rows = Array.from({ length: rowCount }, () => randomVector(random, dimensions));
      const index = indexOf(rows, { kernel, pruning });
      const check = async (options) => {
        const query = randomVector(random, dimensions);
        expectNearest(await index.search(query, options), rows, query, options);
      };
      await Promise.all(searches.map(check));
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  it.each([true, false])('answers alike alone, in a batch and in the pool (pruning %s)', async (pruning) => {
    const random = seeded(2);
    const rows = Array.from({ length: 1300 }, () => randomVector(random, 257));
    const queries = Array.from({ length: 79 }, () => randomVector(random, 257));
    const [inline, shared] = [0, 2].map((threads) => indexOf(rows, { kernel, pruning, ...pooled(threads) }));
    const alone = [];
    for (const query of queries) alone.push(await inline.search(query));

    expectNearest(alone[0], rows, queries[0]);
    expect(await Promise.all(queries.map((query) => shared.search(query)))).toEqual(alone);
  });

  it('breaks ties by id, in whatever order the rows came', async () => {
    const vector = randomVector(seeded(3), 100);
    const index = indexOf([], { dimensions: 100, kernel });
    for (let i = 0; i < 101; i++) index.add((i * 37 + 50) % 101, vector);
    expect((await index.search(vector, { k: 5 })).map(({ id }) => id)).toEqual([0, 1, 2, 3, 4]);
  });

  it('scores itself 1, an orthogonal vector 0 and its opposite -1, at any magnitude', async () => {
    const along = (size) => vectorOf(3, (i) => (i === 0 ? size : 0));
    const index = indexOf([along(3e38), Float32Array.of(0, 1, 0), along(-1e-44)], { kernel });
    expect(await index.search(along(2))).toEqual([1, 0, -1].map((score, id) => ({ id, score })));
  });
});

describe('the choice of kernel', () => {
  it('is the fastest by default, and that is a native one', () => {
    const { kernel } = new VectorIndex({ dimensions: 4 });
    expect(kernel).toBe(KERNEL_NAMES.find((name) => availableKernels().includes(name)));
    expect(kernel).not.toBe('javascript');
  });

  it('refuses one that this CPU cannot run, and lists the others', () => {
    const kernel = process.arch === 'x64' ? 'neon' : 'avx2';
    expect(() => new VectorIndex({ dimensions: 4, kernel })).toThrow(
      expect.objectContaining({ code: 'KERNEL_UNSUPPORTED', message: expect.stringContaining('scalar, javascript') }),
    );
  });
});
