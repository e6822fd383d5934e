import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { vectorSource } from '../../src/evaluate/synthetic-vectors.js';
import { Arranger } from '../../src/search/arranger.js';
import { availableKernels } from '../../src/search/kernels.js';
import { RowStore } from '../../src/search/row-store.js';
import { Scheduler } from '../../src/search/scheduler.js';
import { checkVector } from '../../src/search/vector.js';
import { indexOf, pooled, randomVector, seeded, vectorOf } from './support.js';

const DIMENSIONS = 200;
const natural = (seed) => vectorSource({ dimensions: DIMENSIONS, distribution: 'natural', seed });

/** The parts of an index, beside one that only scans floats. */
function twins({ kernel = availableKernels()[0], ...scheduling } = {}) {
  const store = new RowStore(DIMENSIONS, kernel, true);
  const arranger = new Arranger(store, 256);
  const scheduler = new Scheduler(store, { threads: 0, maxQueue: 1000, ...scheduling });
  const floats = indexOf([], { dimensions: DIMENSIONS, kernel, pruning: false });
  onTestFinished(() => Promise.all([arranger.close(), scheduler.close()]));
  const add = (id, vector, partition = '') => {
    store.add(id, checkVector(vector, DIMENSIONS), partition);
    floats.add(id, vector, { partition });
  };
  return {
    store,
    arranger,
    add,
    fill(from, to, next, partition) {
      for (let id = from; id < to; id++) add(id, next(), partition);
    },
    remove: (id) => expect(store.remove(id)).toBe(floats.remove(id)),
    async expectSame(queries, options) {
      const settings = { k: 10, minScore: -1, partition: '', ...options };
      const found = queries.map((query) => scheduler.search(checkVector(query, DIMENSIONS), settings));
      const expected = queries.map((query) => floats.search(query, settings));
      expect(await Promise.all(found)).toStrictEqual(await Promise.all(expected));
    },
  };
}

const basesOf = ({ arranged }) => new Set(arranged.map(({ basis }) => basis));

describe('a large partition', () => {
  it('is arranged unasked, and a small one is left plain', async () => {
    const { store, fill } = twins();
    fill(0, 1000, natural(1));
    fill(1000, 1200, natural(1), 'small');
    await vi.waitUntil(() => store.partition('').plain.blockCount === 0, { timeout: 30_000 });
    expect(store.partition('small').arranged).toEqual([]);
  });

  it('gets a basis that brings most of the energy into the first segment', async () => {
    const { store, arranger, fill } = twins();
    const next = natural(1);
    fill(0, 2000, next);
    await arranger.settle();
    const [basis] = basesOf(store.partition(''));
    const stride = store.vectorOf(0).length;
    const vector = Array.from(next());
    for (let start = 0; start < basis.length; start += stride) {
      const overlap = vector.reduce((sum, value, i) => sum + value * basis[start + i], 0);
      for (const i of vector.keys()) vector[i] -= overlap * basis[start + i];
    }
    expect(Math.hypot(...vector)).toBeCloseTo(1, 4);
    // A third, without it.
    expect(Math.hypot(...vector.slice(0, 64)) ** 2).toBeGreaterThan(0.65);
  });

  it('has similar rows put in one block', async () => {
    const { store, arranger, fill } = twins();
    const random = seeded(1);
    const topics = Array.from({ length: 8 }, () => randomVector(random, DIMENSIONS));
    let id = 0;
    fill(0, 2048, () => topics[id++ % 8].map((value) => value + (random() - 0.5) / 2));
    await arranger.settle();
    const blocks = store.blocksOf(store.partition(''));
    const pure = blocks.filter((block) => new Set(store.rowsIn([block]).map((row) => store.idOf(row) % 8)).size === 1);
    expect(pure.length / blocks.length).toBeGreaterThan(0.85);
  });

  it('gets a new basis as its rows are replaced, and uses its memory again', async () => {
    const { store, arranger, fill } = twins();
    const seen = new Set();
    for (let seed = 1; seed <= 6; seed++) {
      fill(0, 1024, natural(seed));
      await arranger.settle();
      for (const basis of basesOf(store.partition(''))) seen.add(basis);
    }
    expect(seen.size).toBe(6);
    expect(Math.max(...store.blocksOf(store.partition('')))).toBeLessThan(3 * 64);
  });

  it('may be emptied and made again while it is being arranged', async () => {
    const { store, arranger, fill, remove, expectSame } = twins();
    const next = natural(1);
    for (let turns = 0; turns < 12; turns++) {
      fill(0, 600, next);
      const settling = arranger.settle();
      for (let turn = 0; turn < 2 ** turns; turn++) await nextTurn();
      for (let id = 0; id < 600; id++) remove(id);
      fill(0, 300, next);
      await settling;
      await expectSame([next()], { k: 1000 });
      expect(store.rowsIn(store.blocksOf(store.partition(''))).length).toBeGreaterThan(280);
    }
  });
});

describe.each(availableKernels().filter((kernel) => kernel !== 'javascript'))('results on %s', (kernel) => {
  const random = seeded(3);
  const axis = (at) => vectorOf(DIMENSIONS, (i) => Number(i === at));

  it.each([
    ['other topics', natural(9)],
    ['one row repeated', () => axis(0)],
    ['three rows and their opposites', () => axis(Math.floor(random() * 3)).map((v) => (random() < 0.5 ? v : -v))],
    ['rows a hair apart', () => vectorOf(DIMENSIONS, () => 1 + random() * 1e-7)],
    ['components near underflow', () => vectorOf(DIMENSIONS, (i) => (i === 199 ? 1 : random() * 1e-25))],
  ])('are the float scan’s when the basis was fitted to %s', async (_, fitted) => {
    const { store, arranger, fill, expectSame } = twins({ kernel });
    const next = natural(1);
    fill(0, 1200, fitted);
    await arranger.settle();
    const [basis] = basesOf(store.partition(''));
    fill(1200, 1700, next);
    await arranger.settle();
    expect(basesOf(store.partition(''))).toEqual(new Set([basis]));
    expect(store.partition('').plain.blockCount).toBe(0);
    const queries = [next(), next(), next(), next(), fitted(), axis(0), axis(199)];
    for (const options of [{}, { k: 1 }, { k: 33 }, { minScore: 0.5 }, { minScore: 1 }])
      await expectSame(queries, options);
  });
});

describe('with drifting data and writes at every turn, results are the float scan’s', () => {
  it.each([
    ['inline', {}],
    ['in the pool', pooled(2)],
  ])('%s', async (_, scheduling) => {
    const { store, arranger, add, fill, remove, expectSame } = twins(scheduling);
    const random = seeded(4);
    for (let era = 1; era <= 5; era++) {
      const next = natural(era);
      fill(era * 700, era * 700 + 1400, next);
      let settled = false;
      const settling = arranger.settle().finally(() => {
        settled = true;
      });
      for (let turn = 0; turn < 10 || (!settled && turn < 60); turn++) {
        const someId = () => Math.floor(random() * (era * 700 + 1400));
        for (let write = 0; write < 10; write++) {
          remove(someId());
          add(someId(), next(), random() < 0.8 ? '' : 'other');
        }
        const queries = Array.from({ length: turn % 3 ? 1 : 11 }, next);
        await expectSame(queries, { k: 1 + Math.floor(random() * 40), minScore: random() * 1.2 - 0.4 });
      }
      await settling;
      await expectSame([next()], { k: 10_000 });
      expect(basesOf(store.partition('')).size).toBe(1);
    }
  });

  it('while blocks of two bases, plain blocks and loose rows are all in use', async () => {
    const { store, arranger, fill, expectSame } = twins(pooled(2));
    const [early, late] = [natural(1), natural(2)];
    // More than a section holds, so that the new basis takes two steps to reach them all.
    fill(0, 17_000, early);
    await arranger.settle();
    fill(17_000, 25_600, late);
    fill(0, 7, late);
    const settling = arranger.settle();
    while (basesOf(store.partition('')).size < 2) await nextTurn();
    await Promise.all([arranger.close(), settling]);
    expect(basesOf(store.partition('')).size).toBe(2);
    for (const minScore of [-1, 0.6]) await expectSame([early(), late(), early(), late()], { minScore });
  });
});
