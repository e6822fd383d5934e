// A search that loses every dissenter is the worst that an approximate index could do.
import { afterEach, expect, it, vi } from 'vitest';
import { pairKeys } from '../../../src/audit/labels.js';
import { recordEntry } from '../../../src/entries/records.js';
import { StoreCatalog } from '../../../src/entries/store-catalog.js';
import { classifier, LOOSE, SYSTEM, served, wrong } from '../../policies/consensus/support.js';
import { call, pricesOf, rewordedPrice, testAgent } from '../../policies/support.js';
import { cacheAt, question, reworded, storeAt } from '../support/entries.js';
import { eventually } from '../support/programs.js';
import { onEach, pgvector } from '../support/servers.js';

afterEach(() => vi.restoreAllMocks());

const { nearest } = StoreCatalog.prototype;

function loseDissenters({ scannable }: { scannable: boolean }) {
  vi.spyOn(StoreCatalog.prototype, 'nearest').mockImplementation(async function (search) {
    const found = await nearest.call(this, search);
    if (search.exhaustive && scannable) return found;
    const candidates = found.candidates.filter(({ entry }) => !entry.payload.includes('dissent'));
    return { candidates, complete: false };
  });
}

onEach([pgvector], (server) => {
  const options = async () => ({ store: await server().fresh(), storeTimeoutMs: 20_000 });

  it('serves by consensus only what a scan confirms', async () => {
    const { cache, run, next } = await classifier({ ...LOOSE, ...(await options()) });
    await run(250);
    loseDissenters({ scannable: true });
    expect(served(await run(10)).length).toBeGreaterThan(6);

    // One dissenter, nearer than all who agree, stops what would have been served.
    const tickets = Array.from({ length: 5 }, () => next('billing').text);
    const vectors = tickets.map((_, at) =>
      Array.from({ length: 12 }, (_, axis) => (axis ? 0.1 + (axis === 5 + at ? 0.01 : 0) : 1)),
    );
    const request = { principal: 'acme', system: SYSTEM };
    const ask = () =>
      Promise.all(tickets.map((prompt, at) => cache.lookup({ ...request, prompt, vector: vectors[at] })));
    expect(served(await ask()).length).toBeGreaterThan(2);
    await cache.set({ ...request, prompt: 'Ticket 1: another matter', vector: vectors[0] }, 'dissent');
    expect(served(await ask())).toEqual([]);

    loseDissenters({ scannable: false });
    const unconfirmed = await run(20);
    expect([served(unconfirmed), wrong(unconfirmed)]).toEqual([[], []]);
  });

  const toward = (...start: number[]) => Array.from({ length: 384 }, (_, axis) => start[axis] ?? 0);
  const asked = { ...reworded(1), vector: toward(1, 0, 0) };
  const unrelated = { ...reworded(2), vector: toward(0, 0, 1) };

  /** The entry that the search will lose, a rewording of it, and another question. */
  async function fill(cache) {
    await cache.set({ ...question(1), vector: toward(1, 0, 0) }, 'dissent');
    await cache.set(
      { principal: 'acme', prompt: 'Which is the 1th prime number?', vector: toward(1, 0.1, 0) },
      'the same',
    );
    await cache.set({ ...question(2), vector: toward(0, 0, 1) }, 'another');
  }

  it.each([true, false])('bars the rewordings of a reported entry that a search misses (texts: %s)', async (text) => {
    const location = await server().fresh();
    const settings = { profile: 'threshold', decisionLog: { text } } as const;
    const [cache, replica] = [await cacheAt(location, settings), await cacheAt(location, settings)];
    await fill(cache);
    const hit = await cache.lookup(asked);
    expect(hit.value).toBe('dissent');
    loseDissenters({ scannable: true });
    for (const each of [cache, replica]) expect((await each.lookup(asked)).value).toBe('the same');

    await cache.feedback(hit.id, 'wrong');
    for (const scannable of [true, false]) {
      loseDissenters({ scannable });
      expect((await cache.lookup(asked)).reason).toBe('reported_wrong');
      await eventually(async () => expect((await replica.lookup(asked)).reason).toBe('reported_wrong'));
      expect((await replica.lookup(unrelated)).value).toBe('another');
    }
    await cache.feedback(hit.id, 'right');
    expect((await cache.lookup(asked)).value).toBe('the same');
  });

  it('scans for every question of a principal whose report from release 0.1.0 names none', async () => {
    const location = await server().fresh();
    const [, pair] = pairKeys('acme', question(1).prompt, asked.prompt);
    const label = { pair, label: 'distinct', source: 'feedback' };
    await (await storeAt(location)).put([recordEntry(pair, label, { lifetimeMs: 1e9, principal: 'acme' })]);
    const cache = await cacheAt(location, { profile: 'threshold' });
    await fill(cache);
    loseDissenters({ scannable: true });
    expect((await cache.lookup(asked)).reason).toBe('reported_wrong');
    expect((await cache.lookup(unrelated)).value).toBe('another');
  });

  it('replays a tool call only on the votes of a scan', async () => {
    const { teach, outcome } = await testAgent(await options());
    await teach(pricesOf('AAPL'), call('get_price', { ticker: 'AAPL' }));
    loseDissenters({ scannable: true });
    expect(await outcome(rewordedPrice('AAPL'))).toMatch(/^HIT/);
    loseDissenters({ scannable: false });
    expect(await outcome(rewordedPrice('AAPL'))).toBe('MISS consensus:not_enough_candidates');
  });
});
