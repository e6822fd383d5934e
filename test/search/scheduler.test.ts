import { Piscina } from 'piscina';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { ThreadBudget } from '../../src/core/thread-budget.js';
import { expectNearest, indexOf, pooled, randomVector, seeded } from './support.js';

const random = seeded(1);
const rows = Array.from({ length: 4000 }, () => randomVector(random, 1024));
const searchMany = (index, count, options) => rows.slice(0, count).map((row) => index.search(row, options));
const bestIds = async (searches) => (await Promise.all(searches)).map(([best]) => best.id);
/** Leaves out the tasks that were only sent again, to bring a worker the memory. */
const passesIn = (run) => run.mock.calls.filter(([task]) => !task.memory);
const upTo = (count) => [...Array(count).keys()];

afterEach(() => vi.restoreAllMocks());

describe('scheduling', () => {
  it('gives concurrent searches one pass, split between the workers', async () => {
    const run = vi.spyOn(Piscina.prototype, 'run');
    expect(await bestIds(searchMany(indexOf(rows, { threads: 2 }), 64))).toEqual(upTo(64));
    expect(passesIn(run)).toHaveLength(2);
  });

  it('answers lone searches exactly, however they fall between the caller and the workers', async () => {
    // On the slow kernel the caller's time runs out; on the fast one it mostly does not.
    for (const kernel of [undefined, 'scalar']) {
      const [shared, inline] = [3, 0].map((threads) => indexOf(rows, { ...pooled(threads), kernel }));
      await Promise.all(searchMany(shared, 64));
      const expected = await Promise.all(searchMany(inline, 100));
      for (const [id, hits] of expected.entries()) expect(await shared.search(rows[id])).toEqual(hits);
    }
  });

  it('takes no more threads than a shared budget has free', async () => {
    const run = vi.spyOn(Piscina.prototype, 'run');
    const budget = new ThreadBudget(2);
    const index = indexOf(rows, { threads: 2, budget });
    expect(await budget.run(1, 1, () => bestIds(searchMany(index, 64)))).toEqual(upTo(64));
    expect(passesIn(run)).toHaveLength(1);
  });

  it('searches a small partition inline, however large the others', async () => {
    const run = vi.spyOn(Piscina.prototype, 'run');
    const index = indexOf(rows, { threads: 2 });
    for (const id of upTo(100)) index.add(id, rows[id], { partition: 'small' });
    expect(await bestIds(searchMany(index, 3, { partition: 'small' }))).toEqual(upTo(3));
    expect(run).not.toHaveBeenCalled();
  });

  it('refuses searches past maxQueue, answers the rest and then takes more', async () => {
    const index = indexOf(rows, { ...pooled(2), maxQueue: 20 });
    const searches = searchMany(index, 22);
    const refused = searches.splice(20).map((search) => expect(search).rejects.toMatchObject({ code: 'QUEUE_FULL' }));
    await Promise.all(refused);
    expect(await bestIds(searches)).toEqual(upTo(20));
    expect(await bestIds(searchMany(index, 20))).toEqual(upTo(20));
  });

  it('does not let a long queue for one partition starve another', async () => {
    const index = indexOf(rows, pooled(1));
    for (const id of upTo(100)) index.add(id + 4000, rows[id], { partition: 'other' });
    const finished = [];
    const noting = (name) => (search) => search.then(() => finished.push(name));
    await Promise.all([
      ...searchMany(index, 600).map(noting('busy')),
      ...searchMany(index, 30, { partition: 'other' }).map(noting('other')),
    ]);
    expect(finished.lastIndexOf('other')).toBeLessThan(300);
  });

  it('answers nothing for a partition that empties while the search waits', async () => {
    const index = indexOf(rows, pooled(2));
    const search = index.search(rows[0]);
    for (const id of rows.keys()) index.remove(id);
    expect(await search).toEqual([]);
  });

  it('answers the searches already made before it closes', async () => {
    const index = indexOf(rows, pooled(2));
    const searches = searchMany(index, 300);
    await index.close();
    expect(await bestIds(searches)).toEqual(upTo(300));
  });
});

describe('a crashed worker', () => {
  it('costs no search its answer when it dies during a pass', async () => {
    const index = indexOf(rows, pooled(2));
    const { run } = Piscina.prototype;
    vi.spyOn(Piscina.prototype, 'run').mockImplementationOnce(function (...args) {
      const outcome = run.apply(this, args);
      for (const worker of this.threads) void worker.terminate();
      return outcome;
    });
    const [first] = await Promise.all(searchMany(index, 64));
    expectNearest(first, rows, rows[0]);
    expect(await bestIds(searchMany(index, 64))).toEqual(upTo(64));
  });

  it('is replaced when it dies idle', async () => {
    const run = vi.spyOn(Piscina.prototype, 'run');
    const index = indexOf(rows, pooled(2));
    await Promise.all(searchMany(index, 64));
    await Promise.all(run.mock.contexts[0].threads.map((worker) => worker.terminate()));
    expect(await bestIds(searchMany(index, 64))).toEqual(upTo(64));
  });

  it('fails the search by name if its replacement fails too, and recovers after', async () => {
    const index = indexOf(rows, pooled(2));
    const run = vi.spyOn(Piscina.prototype, 'run').mockRejectedValue(new Error('no memory'));
    const failure = { code: 'SEARCH_FAILED', message: expect.stringContaining('no memory') };
    await Promise.all(searchMany(index, 64).map((search) => expect(search).rejects.toMatchObject(failure)));
    run.mockRestore();
    expect(await bestIds(searchMany(index, 64))).toEqual(upTo(64));
  });
});
