import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { availableKernels } from '../../src/search/kernels.js';
import { Readers } from '../../src/search/readers.js';
import { cosine, expectNearest, indexOf, pooled, randomVector, seeded } from './support.js';

describe('writes during searches', () => {
  // Wide rows, so that the index outgrows its first slab while the workers read it.
  const DIMENSIONS = 4096;

  it.each([
    [availableKernels()[0], true, 20],
    [availableKernels()[0], false, 10],
    ['javascript', false, 2],
  ])('never give a wrong id or lose a row (%s, pruning %s)', async (kernel, pruning, rounds) => {
    const random = seeded(1);
    const shapes = Array.from({ length: 61 }, () => randomVector(random, DIMENSIONS));
    const scores = shapes.slice(0, 12).map((query) => shapes.map((shape) => cosine(query, shape)));
    const index = indexOf([], { dimensions: DIMENSIONS, ...pooled(2), kernel, pruning });
    const lifetimes = [];
    const live = [];
    let clock = 0;
    const partitionOf = (id) => (id % 5 === 0 ? 'other' : 'searched');
    const add = () => {
      const id = lifetimes.push({ added: ++clock, removed: Infinity }) - 1;
      index.add(id, shapes[id % shapes.length], { partition: partitionOf(id) });
      live.push(id);
    };
    const remove = () => {
      const [id] = live.splice(Math.floor(random() * live.length), 1);
      lifetimes[id].removed = ++clock;
      index.remove(id);
    };
    while (live.length < 2000) add();

    const client = async (_, shape) => {
      for (let round = 0; round < rounds; round++) {
        const asked = clock;
        const hits = await index.search(shapes[shape], { k: 5000, minScore: 0.01, partition: 'searched' });
        const matching = [...lifetimes.keys()].filter(
          (id) => partitionOf(id) === 'searched' && scores[shape][id % shapes.length] >= 0.01,
        );
        const found = new Set(hits.map(({ id }) => id));
        // The moment at which the answer was true: after every hit was added and every other match removed.
        const absent = matching.filter((id) => !found.has(id) && lifetimes[id].removed < Infinity);
        let moment = Math.max(asked, ...hits.map(({ id }) => lifetimes[id].added));
        for (const { added, removed } of absent.map((id) => lifetimes[id])) {
          if (added <= moment) moment = Math.max(moment, removed);
        }
        const liveThen = matching.filter((id) => lifetimes[id].added <= moment && moment < lifetimes[id].removed);
        expect(hits.map(({ id }) => id).sort((a, b) => a - b)).toEqual(liveThen);
        expect(hits.filter(({ id, score }) => Math.abs(score - scores[shape][id % shapes.length]) > 1e-5)).toEqual([]);
      }
    };

    let searching = true;
    const clients = Promise.all(scores.map(client)).finally(() => {
      searching = false;
    });
    clients.catch(() => {});
    while (searching) {
      remove();
      add();
      if (live.length < 2600) add();
      await nextTurn();
    }
    await clients;
    expect(live.length).toBeGreaterThan(2048);
  });

  it('leave the index equal to a plain map after any sequence', async () => {
    const random = seeded(2);
    const index = indexOf([], { dimensions: 70 });
    const model = new Map(['a', 'b'].map((partition) => [partition, new Map()]));
    for (let step = 0; step < 6000; step++) {
      const id = Math.floor(random() * 400);
      const partition = random() < 0.8 ? 'a' : 'b';
      const vector = randomVector(random, 70);
      for (const rows of model.values()) rows.delete(id);
      // Phases of growth and of shrinking, so that blocks fill, thin out and are packed anew.
      if (random() < (step % 2000 < 1000 ? 0.1 : 0.9)) {
        index.remove(id);
      } else {
        index.add(id, vector, { partition });
        model.get(partition).set(id, vector);
      }
      if (step % 40 > 0) continue;
      expectNearest(await index.search(vector, { k: 400, partition }), model.get(partition), vector, { k: 400 });
    }
  });
});

describe('a freed slot', () => {
  it('waits for every earlier reader, and for no later one', () => {
    const readers = new Readers();
    const freed = [];
    const [leaveFirst, leaveSecond] = [readers.enter(), readers.enter()];
    readers.afterCurrent(() => freed.push('slot'));
    readers.enter();
    leaveSecond();
    expect(freed).toEqual([]);
    leaveFirst();
    expect(freed).toEqual(['slot']);
  });
});
