import { type Cell, type Report, table } from '../../src/evaluate/report/model.js';
import { rateOf } from '../../src/evaluate/statistics.js';
import { areServed, ENGLISH_SETS, pairsOf } from './held-out.js';

const PROFILES = ['strict', 'balanced'];

export async function measurePairs(): Promise<Report> {
  const sets = await Promise.all(
    [...ENGLISH_SETS, 'languages'].map(async (set) => ({ set, pairs: await pairsOf(set) })),
  );
  const all = sets.flatMap(({ set, pairs }) => pairs.map((pair) => ({ ...pair, set })));
  const rows: Cell[][] = sets.map(({ set }) => [set]);
  for (const profile of PROFILES) {
    const served = await areServed(all, { profile });
    const rateIn = (set: unknown, reuse: boolean): Cell =>
      rateOf(
        served.filter((_, at) => all[at]?.set === set && all[at]?.reuse === reuse),
        (hit) => hit,
      );
    for (const row of rows) row.push(rateIn(row[0], true), rateIn(row[0], false));
  }
  const columns = ['Set', ...PROFILES.flatMap((profile) => [`${profile}: reused`, 'wrong'])];
  return { title: 'Held-out pairs', blocks: [table(columns, rows)] };
}
