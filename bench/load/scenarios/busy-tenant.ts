import { closedLoop } from '../../../src/evaluate/load.js';
import { QUESTIONS } from '../../proxy/workload.js';
import type { Scenario } from '../scenario.js';
import { Tenant } from '../tenant.js';

const CAPACITY = 500;
const ABSENT_QUESTIONS = QUESTIONS.slice(0, 10);

export const busyTenant: Scenario = {
  title: `A busy tenant fills a cache and a decision log of ${CAPACITY}`,
  unit: 'questions, asked twice',
  count: 2 * CAPACITY,
  options: () => ({ maxEntries: CAPACITY, decisionLog: { size: CAPACITY } }),
  async run({ url, busy, admin }, count) {
    // The quiet tenant keeps its entries recent. This one is away, and so would be the first to lose them.
    const absent = new Tenant(url, 'absent');
    for (const { stored, reworded } of ABSENT_QUESTIONS) {
      for (const question of [stored, stored, reworded]) await absent.ask(question);
    }
    const hits = absent.replies.filter(({ result }) => result.startsWith('HIT'));
    await closedLoop({ clients: 16, count }, async (turn) => {
      for (let time = 0; time < 2; time++) await busy.ask(`What is the meaning of error ${turn}?`);
    });
    return async () => {
      let [entries, decisions] = [0, 0];
      for (const { id } of hits) if ((await admin('feedback', { id, verdict: 'right' })).ok) decisions++;
      for (const { stored } of ABSENT_QUESTIONS) if ((await absent.ask(stored)).result === 'HIT exact') entries++;
      return [
        [
          `an absent tenant keeps its entries: ${entries} of ${ABSENT_QUESTIONS.length}`,
          entries === ABSENT_QUESTIONS.length,
        ],
        [
          `it can still give feedback on its hits: ${decisions} of ${hits.length}`,
          hits.length > 0 && decisions === hits.length,
        ],
      ];
    };
  },
};
