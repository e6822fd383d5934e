import { z } from 'zod';
import { REQUEST_KINDS } from '../../src/core/entry.js';
import { type Cell, note, type Report, table } from '../../src/evaluate/report/model.js';
import { readRows } from '../../src/evaluate/rows.js';
import { rateOf } from '../../src/evaluate/statistics.js';
import { areServed, heldOut } from './held-out.js';

const row = z.object({
  text: z.string(),
  kind: z.enum(REQUEST_KINDS),
  lang: z.string(),
  system: z.string().optional(),
  reworded: z.string().optional(),
});

const HEADS = { 'vector and text': {}, 'text alone': { embedder: 'hashed' } };

export async function measureKinds(): Promise<Report> {
  const requests = await readRows(heldOut('kinds'), ['text', 'kind'], row, (request) => request);
  const pairs = requests.map(({ text, reworded = text, system }) => ({ a: text, b: reworded, system }));
  const rows: Cell[][] = [];
  for (const [head, settings] of Object.entries(HEADS)) {
    const served = await areServed(pairs, settings);
    for (const english of [true, false]) {
      const rateFor = (kind: string): Cell =>
        rateOf(
          served.filter((_, at) => requests[at]?.kind === kind && (requests[at]?.lang === 'en') === english),
          (hit) => hit,
        );
      rows.push([head, english ? 'English' : 'others', ...REQUEST_KINDS.map(rateFor)]);
    }
  }
  return {
    title: 'Held-out requests that hit the second time',
    blocks: [
      table(['Model', 'Language', ...REQUEST_KINDS], rows),
      note('A verbatim task is reworded the second time, and the others are repeated. Only stable ones should hit.'),
    ],
  };
}
