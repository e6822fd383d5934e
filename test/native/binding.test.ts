import { describe, expect, it } from 'vitest';
import { loadAddon } from '../../src/search/addon.js';
import { PassBuffer } from '../../src/search/pass.js';
import { RowStore } from '../../src/search/row-store.js';
import { readHits } from '../../src/search/top-k.js';
import { checkVector } from '../../src/search/vector.js';
import { vectorOf } from '../search/support.js';

const addon = loadAddon();
const axis = (id) => vectorOf(32, (i) => Number(i === id));
const store = new RowStore(32, 'scalar', true);
for (let id = 0; id < 20; id++) store.add(id, checkVector(axis(id), 32), '');
const { memory } = store;
const goodPass = () => new PassBuffer().write(memory, store.partition(''), [{ vector: axis(3), k: 1, minScore: 0 }]);

const wideStore = new RowStore(80, 'scalar', true);
for (let id = 0; id < 16; id++)
  wideStore.add(
    id,
    checkVector(
      vectorOf(80, (i) => i + id),
      80,
    ),
    '',
  );
const basis = new Float32Array(64 * 80);

describe('the addon checks its own input', () => {
  it('accepts a good pass', () => {
    const pass = goodPass();
    addon.scan(pass);
    expect(readHits(pass)).toEqual([[{ id: 3, score: 1 }]]);
  });

  it.each([
    ['kernel', { memory: { ...memory, kernel: 'javascript' } }],
    ['dimensions', { memory: { ...memory, dimensions: 0 } }],
    ['rows', { memory: { ...memory, dimensions: 64 } }],
    ['shelves', { memory: { ...memory, shelves: { slabs: [new Float32Array(2)], slabItems: 1 } } }],
    ['looseRows', { looseRows: Int32Array.of(-1) }],
    ['looseRows', { looseRows: [0] }],
    ['listedBlocks', { listedBlocks: Int32Array.of(2 ** 30, 1) }],
    ['claimed', { claimed: new Int32Array(0) }],
    ['queries', { queries: new Float32Array(33) }],
    ['queries', { queries: new Float32Array(32 * 129) }],
    ['results', { results: Float64Array.of(2, 0, 0, 0, 0, 0) }],
    ['results', { results: Float64Array.of(Number.NaN, 0, 0, 0, 0, 0) }],
    ['results', { results: Float64Array.of(1, 0, -9, 0, 0, 0) }],
  ])('refuses a bad %s (%#)', (name, fault) => {
    expect(() => addon.scan({ ...goodPass(), ...fault })).toThrow(`a bad '${name}'`);
  });

  it.each([
    ['basis', { basis: new Float32Array(63 * 80) }],
    ['basis', { basis: new Float32Array(128 * 80) }],
    ['listedBlocks', { listedBlocks: Int32Array.of(-1, 1) }],
    ['queries', { queries: new Float32Array(79) }],
    ['progress', { progress: new Int32Array(2) }],
  ])('refuses rotated blocks with a bad %s (%#)', (name, fault) => {
    const queries = new Float32Array(80);
    const pass = new PassBuffer().write(wideStore.memory, wideStore.partition(''), [
      { vector: queries, k: 1, minScore: 0 },
    ]);
    const list = { basis, listedBlocks: new Int32Array(0), queries, progress: new Int32Array(3) };
    expect(() => addon.scan({ ...pass, rotated: [{ ...list, ...fault }] })).toThrow(`a bad '${name}'`);
    expect(() => addon.scan({ ...pass, rotated: [list, list, list] })).toThrow("a bad 'rotated'");
  });

  it.each([
    ['fit', 'rows', { rows: new Int32Array(0) }],
    ['fit', 'rows', { rows: Int32Array.of(2 ** 30) }],
    ['fit', 'basis', { basis: new Float32Array(0) }],
    ['arrange', 'rows', { rows: new Int32Array(15) }],
    ['arrange', 'blocks', { blocks: Int32Array.of(-1) }],
  ])('refuses to %s with bad %s (%#)', (job, name, fault) => {
    const request = { memory: wideStore.memory, rows: new Int32Array(16), blocks: Int32Array.of(1), basis };
    expect(() => addon[job]({ ...request, ...fault })).toThrow(`a bad '${name}'`);
  });

  it('refuses missing arguments and a block that does not exist', () => {
    expect(() => addon.scan()).toThrow(TypeError);
    expect(() => addon.prepare()).toThrow(TypeError);
    expect(() => addon.quantise(memory, 2 ** 30)).toThrow("a bad 'block'");
  });
});
