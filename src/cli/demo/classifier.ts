import { Random } from '../../evaluate/random.js';
import { percent } from '../../evaluate/report/format.js';
import { type Block, type Cell, note, table } from '../../evaluate/report/model.js';
import type { Cache } from '../../index.js';
import { madeUpTickets, TICKET_SYSTEM } from './tickets.js';

const ROUNDS = 5;
const ROUND = 256;
const AT_ONCE = 16;

/** Sends tickets to a made-up classifier, and shows how the cache comes to answer them itself. */
export async function earnHits(cache: Cache): Promise<Block[]> {
  const tickets = madeUpTickets(new Random(1));
  const rows: Cell[][] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const served = { hits: 0, wrong: 0 };
    const send = async ({ text, label }: (typeof tickets)[number]): Promise<void> => {
      const request = { principal: 'classifier', system: TICKET_SYSTEM, prompt: text };
      const { status, value } = await cache.wrap(request, () => label);
      if (status === 'HIT') served.hits++;
      if (value !== label) served.wrong++;
    };
    for (let sent = 0; sent < ROUND; sent += AT_ONCE) await Promise.all(tickets.splice(0, AT_ONCE).map(send));
    const [scope] = (await cache.report()).consensus;
    const proof = scope ? [`${scope.k}/${scope.n}`, percent(scope.bound), scope.state] : [null, null, 'off'];
    rows.push([`${round * ROUND + 1}–${(round + 1) * ROUND}`, served.hits, served.wrong, ...proof]);
  }
  return [
    table(['Tickets', 'Hits', 'Wrong hits', 'Wrong in trials', 'Error at most', 'Consensus'], rows),
    note(
      "No two of these made-up tickets are the same. On each miss the cache tests whether the neighbours' label would have been right, and serves it once its error is proved to be within the budget. Real tickets vary more, and take a few thousand.",
    ),
  ];
}
