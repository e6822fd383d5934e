// A search that loses every dissenter is the worst that an approximate index could do.
import { afterEach, expect, it, vi } from 'vitest';
import { StoreCatalog } from '../../../src/entries/store-catalog.js';
import { classifier, LOOSE, SYSTEM, served, wrong } from '../../policies/consensus/support.js';
import { call, pricesOf, rewordedPrice, testAgent } from '../../policies/support.js';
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

  it('replays a tool call only on the votes of a scan', async () => {
    const { teach, outcome } = await testAgent(await options());
    await teach(pricesOf('AAPL'), call('get_price', { ticker: 'AAPL' }));
    loseDissenters({ scannable: true });
    expect(await outcome(rewordedPrice('AAPL'))).toMatch(/^HIT/);
    loseDissenters({ scannable: false });
    expect(await outcome(rewordedPrice('AAPL'))).toBe('MISS consensus:not_enough_candidates');
  });
});
