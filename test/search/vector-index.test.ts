import { describe, expect, it } from 'vitest';
import { VectorIndex } from '../../src/search/index.js';
import { indexOf, randomVector, seeded } from './support.js';

const refusal = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });
const idsOf = (hits) => hits.map(({ id }) => id);

describe('misuse', () => {
  it.each([
    ['too short', [1, 2], 'DIMENSION_MISMATCH', 'has 2 dimensions, the index holds 3'],
    ['too long', new Float32Array(4), 'DIMENSION_MISMATCH', 'has 4 dimensions'],
    ['NaN', Float32Array.of(1, Number.NaN, 0), 'INVALID_VECTOR', 'NaN at position 1'],
    ['infinite', [1, 0, -Infinity], 'INVALID_VECTOR', '-Infinity at position 2'],
    ['zero', [0, -0, 0], 'INVALID_VECTOR', 'all zeros'],
    ['partly text', [1, '2', 3], 'INVALID_VECTOR', 'no number at position 1'],
    ['bytes', Buffer.of(1, 2, 3), 'INVALID_VECTOR', 'must be a Float32Array'],
    ['missing', undefined, 'INVALID_VECTOR', 'must be a Float32Array'],
  ])('refuses a vector that is %s, and keeps the one it would replace', async (_, vector, code, text) => {
    const index = indexOf([[1, 0, 0]]);
    expect(() => index.add(0, vector)).toThrow(refusal(code, text));
    await expect(index.search(vector)).rejects.toEqual(refusal(code, text));
    expect(await index.search([1, 0, 0])).toEqual([{ id: 0, score: 1 }]);
  });

  it.each([-1, 1.5, 2 ** 53, Number.NaN, '1', 1n])('refuses the id %s', (id) => {
    expect(() => indexOf([[1]]).add(id, [1])).toThrow(refusal('INVALID_VALUE', 'an id must be an integer'));
  });

  it.each([{ dimensions: 0 }, { dimensions: 2.5 }, { threads: -1 }, { kernel: 'mmx' }, { thread: 2 }])(
    'refuses the index option %o',
    (option) => {
      const create = () => new VectorIndex({ dimensions: 3, ...option });
      expect(create).toThrow(refusal('INVALID_OPTIONS', Object.keys(option)[0]));
    },
  );

  it.each([{ k: 0 }, { k: 1.5 }, { minScore: Number.NaN }, { partition: 7 }, { minscore: 0.5 }])(
    'refuses the search option %o',
    async (option) => {
      const search = indexOf([[1]]).search([1], option);
      await expect(search).rejects.toEqual(refusal('INVALID_OPTIONS', Object.keys(option)[0]));
    },
  );

  it('refuses all work once closed, but may be closed again', async () => {
    const index = indexOf([[1]]);
    await index.close();
    await index.close();
    expect(() => index.add(1, [1])).toThrow(refusal('CLOSED', 'closed'));
    expect(() => index.remove(0)).toThrow(refusal('CLOSED', 'closed'));
    await expect(index.search([1])).rejects.toEqual(refusal('CLOSED', 'closed'));
  });
});

describe('addMany', () => {
  it.each([
    [
      'arrays',
      [
        [1, 0],
        [0, 2],
        [3, 3],
      ],
    ],
    ['one Float32Array', Float32Array.of(1, 0, 0, 2, 3, 3)],
  ])('takes %s, and of a repeated id keeps the last', async (_, vectors) => {
    const index = indexOf([], { dimensions: 2 });
    index.addMany(Uint32Array.of(7, 8, 7), vectors, { partition: 'a' });
    expect(await index.search([0, 1], { partition: 'a' })).toEqual([
      { id: 8, score: 1 },
      { id: 7, score: Math.fround(Math.SQRT1_2) },
    ]);
  });

  it.each([
    [
      [0, 1],
      [
        [0, 1],
        [0, 0],
      ],
      'INVALID_VECTOR',
      'vector 1 is all zeros',
    ],
    [
      [0, -1],
      [
        [0, 1],
        [0, 1],
      ],
      'INVALID_VALUE',
      'an id must be',
    ],
    [[0, 1], [[0, 1]], 'INVALID_VALUE', '2 ids and 1 vectors'],
    [[0, 1], Float32Array.of(0, 1, 1), 'DIMENSION_MISMATCH', 'are 4 numbers, not 3'],
    [0, [[0, 1]], 'INVALID_VALUE', 'the ids must be'],
    [[0], undefined, 'INVALID_VECTOR', 'the vectors must be'],
  ])('stores nothing if anything is wrong (%#)', async (ids, vectors, code, text) => {
    const index = indexOf([[1, 0]]);
    expect(() => index.addMany(ids, vectors)).toThrow(refusal(code, text));
    expect(await index.search([1, 0])).toEqual([{ id: 0, score: 1 }]);
  });
});

describe('contents', () => {
  it('keeps the largest id whole', async () => {
    const index = indexOf([[0, 1]]);
    index.add(Number.MAX_SAFE_INTEGER, Float64Array.of(1, 0));
    expect(idsOf(await index.search([1, 0], { k: 1 }))).toEqual([Number.MAX_SAFE_INTEGER]);
  });

  it('replaces an id, across partitions too, and removes it once', async () => {
    const index = indexOf([[1, 0]]);
    index.add(0, [0, 1], { partition: 'other' });
    expect(index.size).toBe(1);
    expect(await index.search([1, 0])).toEqual([]);
    expect(await index.search([0, 1], { partition: 'other' })).toEqual([{ id: 0, score: 1 }]);
    expect([index.remove(0), index.remove(0), index.size]).toEqual([true, false, 0]);
  });

  it('copies rows and queries, so that the caller may reuse its array', async () => {
    const random = seeded(1);
    const rows = Array.from({ length: 3000 }, () => randomVector(random, 512));
    const index = indexOf(rows);
    const search = index.search(rows[7], { k: 1 });
    rows[7].set(rows[8]);
    expect(idsOf(await search)).toEqual([7]);
  });

  it('holds 100,000 partitions of one entry, apart and in little memory', async () => {
    const index = indexOf([], { dimensions: 16, threads: 2 });
    const vector = randomVector(seeded(2), 16);
    const before = process.memoryUsage().rss;
    for (let id = 0; id < 100_000; id++) index.add(id, vector, { partition: `scope-${id}` });
    // A page for each partition would take 400 MB.
    expect(process.memoryUsage().rss - before).toBeLessThan(200e6);

    const ids = Array.from({ length: 20_000 }, (_, i) => 5 * i);
    const found = await Promise.all(ids.map((id) => index.search(vector, { partition: `scope-${id}` })));
    expect(found.flatMap(idsOf)).toEqual(ids);
  });
});
