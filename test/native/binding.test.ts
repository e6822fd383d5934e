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

  it('refuses missing arguments and a block that does not exist', () => {
    expect(() => addon.scan()).toThrow(TypeError);
    expect(() => addon.prepare()).toThrow(TypeError);
    expect(() => addon.quantise(memory, 2 ** 30)).toThrow("a bad 'block'");
  });
});
