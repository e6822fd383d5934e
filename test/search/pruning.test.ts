import { describe, expect, it } from 'vitest';
import { availableKernels } from '../../src/search/kernels.js';
import { cosine, expectNearest, indexOf, randomVector, seeded, vectorOf } from './support.js';

/** Each gives a query, and rows at which a loose or overflowing bound would go wrong. */
const ADVERSARIES = {
  'scores a hair apart': (random, dimensions) => {
    const query = randomVector(random, dimensions);
    return [query, () => atCosine(query, 0.85 + (random() - 0.5) * 2e-6, randomVector(random, dimensions))];
  },
  '±1 vectors': (random, dimensions) => {
    const query = vectorOf(dimensions, () => (random() < 0.5 ? -1 : 1));
    return [query, (id) => query.map((sign) => (random() < (id % 8) / 50 ? -sign : sign))];
  },
  'one sign throughout': (random, dimensions) => [
    vectorOf(dimensions, () => 1),
    (id) => vectorOf(dimensions, () => (id % 2 ? 1 : -1) * (1 + random() * (id % 3) * 0.01)),
  ],
  'one huge component': (random, dimensions) => {
    const spike = Math.floor(random() * dimensions);
    const draw = (id) => vectorOf(dimensions, (i) => (i === spike ? 10 ** (id % 5) : random() - 0.5));
    return [draw(2), draw];
  },
  'all energy in the tail': (random, dimensions) => {
    const draw = (id) => vectorOf(dimensions, (i) => (i < dimensions - 5 ? (id % 2) * 1e-20 : 1 + random()));
    return [draw(0), draw];
  },
  // Cauchy-Schwarz is then an equality, so the bound has nothing to spare.
  'a tail equal to the query’s': (random, dimensions) => {
    const query = randomVector(random, dimensions);
    return [query, () => query.map((value, i) => (i < dimensions / 4 ? -value * (1 + random() * 1e-4) : value))];
  },
  // Beside a spike the small components round to zero, so the int8 copy loses just what the query looks at.
  'rounding errors that line up with the query': (random, dimensions) => [
    vectorOf(dimensions, (i) => (i % 64 === 0 ? 0 : 1)),
    () => vectorOf(dimensions, (i) => (i % 64 === 0 ? 127 : 0.48 + random() * 0.01)),
  ],
  'rounding errors that line up with the rows': (random, dimensions) => [
    vectorOf(dimensions, (i) => (i % 64 === 0 ? 127 : 0.48)),
    () => vectorOf(dimensions, (i) => (i % 64 === 0 ? 0 : 1 + random() * 1e-3)),
  ],
};

function atCosine(query, score, other) {
  const [queryLength, otherLength] = [Math.hypot(...query), Math.hypot(...other)];
  const overlap = cosine(query, other);
  const weight = Math.sqrt((1 - score ** 2) / (1 - overlap ** 2));
  return query.map(
    (value, i) => ((score - weight * overlap) * value) / queryLength + (weight * other[i]) / otherLength,
  );
}

describe.each(availableKernels().filter((kernel) => kernel !== 'javascript'))('pruning on %s', (kernel) => {
  it.each(Object.keys(ADVERSARIES))('gives the float scan’s very result for %s', async (name) => {
    for (const dimensions of [7, 64, 130, 385, 1536]) {
      const random = seeded(dimensions);
      const [query, draw] = ADVERSARIES[name](random, dimensions);
      // Blocks of strangers too, which the scan does drop.
      const rows = Array.from({ length: 320 }, (_, id) => (id < 160 ? randomVector(random, dimensions) : draw(id)));
      const [pruned, plain] = [true, false].map((pruning) => indexOf(rows, { kernel, pruning }));
      const arranged = indexOf(rows, { kernel, arrangedRows: 256 });
      await arranged.settled();
      const all = await plain.search(query, { k: rows.length });
      expectNearest(all, rows, query, { k: rows.length });

      const floors = [0, 9, 80, 159, 240, 319].flatMap((rank) => [all[rank].score, all[rank].score + 1e-9]);
      const searches = [-1, ...floors].flatMap((minScore) => [1, 10, 100, 400].map((k) => ({ k, minScore })));
      const expected = searches.map(({ k, minScore }) => all.filter(({ score }) => score >= minScore).slice(0, k));
      for (const index of [pruned, arranged]) {
        expect(await Promise.all(searches.map((options) => index.search(query, options)))).toStrictEqual(expected);
        for (const at of [1, 14, 27]) expect(await index.search(query, searches[at])).toStrictEqual(expected[at]);
      }
    }
  });

  it('keeps every near tie when there are thousands', async () => {
    const random = seeded(5);
    const [query, draw] = ADVERSARIES['scores a hair apart'](random, 40);
    const rows = Array.from({ length: 12_000 }, draw);
    const [pruned, plain] = [true, false].map((pruning) => indexOf(rows, { kernel, pruning }));
    const searchAll = (index) => Promise.all([1, 2, 3, 10, 50].map((k) => index.search(query, { k })));
    expect(await searchAll(pruned)).toEqual(await searchAll(plain));
  });
});
