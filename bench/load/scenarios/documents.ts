import { closedLoop } from '../../../src/evaluate/load.js';
import { QUESTIONS } from '../../proxy/workload.js';
import { megabytes, type Scenario } from '../scenario.js';

const DOCUMENT_CHARACTERS = 200_000;
/** The index's first slab of 34 MB, compiled code and the decision log. A document for each request would add 60 MB. */
const MOST_KEPT_MB = 48;

const DOCUMENT = Array.from(
  { length: DOCUMENT_CHARACTERS / 100 },
  (_, at) =>
    `Section ${at}. The owner of a workspace decides who may open its files, and keeps a record of each change.`,
)
  .join('\n')
  .slice(0, DOCUMENT_CHARACTERS);

export const documents: Scenario = {
  title: 'A 200 KB document with a new question each time, maxEntries 100, and then invalidation',
  unit: 'questions',
  count: 300,
  options: () => ({ maxEntries: 100 }),
  async run({ busy, admin, memory }, count) {
    await closedLoop({ clients: 4, count }, (turn) =>
      busy.ask(`<document>\n${DOCUMENT}\n</document>\n\n${QUESTIONS[turn]?.stored}`, { 'x-cache-tags': 'handbook' }),
    );
    const { deleted } = (await (await admin('invalidate', { tag: 'handbook' })).json()) as { deleted: number };
    return async ({ idle }) => {
      const kept = megabytes((await memory()).live - idle.live);
      return [
        [`${deleted} entries deleted leave under ${MOST_KEPT_MB} MB: ${kept} MB`, deleted > 0 && kept < MOST_KEPT_MB],
      ];
    };
  },
};
