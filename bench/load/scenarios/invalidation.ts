import { join } from 'node:path';
import { closedLoop } from '../../../src/evaluate/load.js';
import { vectorSource } from '../../../src/evaluate/synthetic-vectors.js';
import { createCache } from '../../../src/index.js';
import type { Scenario } from '../scenario.js';

const ENTRIES = 100_000;
const DIMENSIONS = 384;
const ANSWER = 'An answer of about a thousand characters. '.repeat(24);
const SLOWEST_HIT_MS = 200;

/** Through the library and with made-up vectors, since embedding that many questions would take minutes. */
async function fill(store: string, tagged: number): Promise<void> {
  const cache = await createCache({ store });
  const nextVector = vectorSource({ dimensions: DIMENSIONS, distribution: 'broad' });
  const tagEvery = Math.floor(ENTRIES / tagged);
  await closedLoop({ clients: 64, count: ENTRIES }, async (turn) => {
    const tags = turn % tagEvery === 0 && turn < tagEvery * tagged ? ['outdated'] : ['current'];
    const request = { principal: `tenant ${turn % 40}`, prompt: `What is the meaning of error ${turn}?`, tags };
    // A made-up vector may look like that of a request which is never stored.
    while (!(await cache.set({ ...request, vector: nextVector() }, ANSWER)));
  });
  await cache.close();
}

export const invalidation: Scenario = {
  title: 'Invalidation by tag among 100,000 SQLite entries',
  unit: 'tagged entries',
  count: ENTRIES / 10,
  async options({ folder, count }) {
    const store = join(folder, 'cache.db');
    await fill(store, count);
    // With room for the quiet tenant, so that nothing is evicted.
    return { store, maxEntries: ENTRIES + 10 };
  },
  async run({ admin }, count) {
    const { deleted } = (await (await admin('invalidate', { tag: 'outdated' })).json()) as { deleted: number };
    return ({ quiet }) => {
      const slowest = Math.round(
        Math.max(0, ...quiet.filter(({ result }) => result.startsWith('HIT')).map(({ ms }) => ms)),
      );
      return [
        [`every tagged entry is deleted: ${deleted}`, deleted === count],
        [`no hit waits ${SLOWEST_HIT_MS} ms: ${slowest} ms`, slowest < SLOWEST_HIT_MS],
      ];
    };
  },
};
