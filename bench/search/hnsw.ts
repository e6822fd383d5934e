import { median } from '../../src/evaluate/statistics.js';
import { type Dataset, QUERY_COUNT, synthetic } from './dataset.js';
import { printTable, repeat, type SuiteOptions, searchLoad, warmUp, withPeers } from './measure.js';
import type { Peers } from './peers.js';

const SIZES = [1000, 5000, 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000];
/** Building a graph any larger takes too long. */
const LARGEST_GRAPH = { USearch: 200_000, hnswlib: 50_000 };

export const GRAPH_COLUMNS = [
  'Rows',
  'Index',
  'One query, ms',
  '64: lookups/s',
  'Build, s',
  'MB',
  'ef',
  'Recall',
  'Top 3 differ',
];

export async function hnsw(options: SuiteOptions & { rows: number }): Promise<void> {
  const sizes = SIZES.filter((size) => size <= options.rows);
  synthetic(options.work, 'broad', Math.max(...sizes));
  const rows: (string | number)[][] = [];
  await withPeers(options, async (peers) => {
    for (const size of sizes)
      rows.push(...(await raceGraphs(synthetic(options.work, 'broad', size), 0.85, peers, options)));
  });
  printTable(GRAPH_COLUMNS, rows);
}

/** Exact search, with and without a floor, against each graph at the lowest `ef` that gives a recall of 0.99. */
export async function raceGraphs(
  data: Dataset,
  floor: number,
  peers: Peers,
  { runs, durationMs }: SuiteOptions,
): Promise<(string | number)[][]> {
  const started = performance.now();
  const index = data.index();
  const buildSeconds = (performance.now() - started) / 1000;
  const entrants = [floor, undefined].map((minScore) => ({
    name: minScore ? `exact, minScore ${minScore}` : 'exact, no minScore',
    facts: [buildSeconds] as (string | number)[],
    time: (clients: number): Promise<{ p50Ms: number; perSecond: number }> =>
      searchLoad(index, data, { clients, minScore, durationMs }),
  }));

  const libraries = Object.entries(LARGEST_GRAPH).filter(([, largest]) => data.count <= largest);
  if (libraries.length > 0) await peers.load(data);
  for (const [name] of libraries) {
    const { buildSeconds, bytes, expansion, recall, top3Differ } = await peers.graph(name);
    const facts = [buildSeconds, bytes / 1e6, String(expansion), recall.toFixed(3), `${top3Differ}/${QUERY_COUNT}`];
    entrants.push({ name, facts, time: (batch) => peers.time(name, batch, durationMs) });
  }

  await warmUp(index, data, floor);
  const timings = await repeat(runs, async () => {
    const run: [number, number][] = [];
    for (const { time } of entrants) run.push([(await time(1)).p50Ms, (await time(64)).perSecond]);
    return run;
  });
  await index.close();
  return entrants.map(({ name, facts }, i) => [
    data.count.toLocaleString('en'),
    name,
    ...[0, 1].map((figure) => median(timings, (run) => run[i]?.[figure] as number)),
    ...facts,
  ]);
}
