import { median } from '../../src/evaluate/statistics.js';
import { type Dataset, QUERY_COUNT, SERVED_FLOOR, synthetic } from './dataset.js';
import { printTable, repeat, type SuiteOptions, searchLoad, warmUp, withPeers } from './measure.js';
import type { Peers, PeerTiming } from './peers.js';

const SIZES = [1000, 5000, 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000];
/** Building a graph any larger takes too long. */
const LARGEST_GRAPH = 200_000;

export interface Timing {
  oneMs: number;
  /** With 64 clients. */
  perSecond: number;
}

interface Entrant {
  name: string;
  facts: (string | number)[];
  time(clients: number): Promise<PeerTiming>;
}

export interface Race {
  rows: number;
  /** Exact search comes first. */
  entrants: readonly Omit<Entrant, 'time'>[];
  /** By run, and then by entrant. */
  runs: Timing[][];
}

export async function hnsw(options: SuiteOptions & { rows: number }): Promise<void> {
  printRaces(await withPeers(options, (peers) => raceBySize(options.rows, ['USearch', 'hnswlib'], peers, options)));
}

/** On `natural` vectors, at the floor that `serve` uses. */
export async function raceBySize(
  mostRows: number,
  libraries: readonly string[],
  peers: Peers,
  options: SuiteOptions,
): Promise<Race[]> {
  const sizes = SIZES.filter((size) => size <= mostRows);
  synthetic(options.work, 'natural', Math.max(...sizes));
  const races: Race[] = [];
  for (const size of sizes) {
    const data = synthetic(options.work, 'natural', size);
    races.push(await raceGraphs(data, SERVED_FLOOR, size <= LARGEST_GRAPH ? libraries : [], peers, options));
  }
  return races;
}

/** Exact search against each graph, at the lowest `ef` that gives a recall of 0.99. */
export async function raceGraphs(
  data: Dataset,
  minScore: number,
  libraries: readonly string[],
  peers: Peers,
  { runs, durationMs, kernel }: SuiteOptions,
): Promise<Race> {
  const started = performance.now();
  const index = await data.index({ kernel });
  const entrants: Entrant[] = [
    {
      name: `exact, floor ${minScore}`,
      facts: [(performance.now() - started) / 1000],
      time: (clients) => searchLoad(index, data, { clients, minScore, durationMs: durationMs / 2 }),
    },
  ];
  if (libraries.length > 0) await peers.load(data);
  for (const name of libraries) {
    const { buildSeconds, bytes, expansion, recall, top3Differ } = await peers.graph(name);
    const facts = [buildSeconds, bytes / 1e6, String(expansion), recall.toFixed(3), `${top3Differ}/${QUERY_COUNT}`];
    entrants.push({ name, facts, time: (batch) => peers.time(name, batch, durationMs / 2) });
  }

  await warmUp(index, data, minScore);
  const timings = await repeat(runs, async () => {
    const run: Timing[] = [];
    for (const { time } of entrants) run.push({ oneMs: (await time(1)).p50Ms, perSecond: (await time(64)).perSecond });
    return run;
  });
  await index.close();
  // Without `time`, which would keep the index in memory.
  return { rows: data.count, entrants: entrants.map(({ name, facts }) => ({ name, facts })), runs: timings };
}

export function medianOf({ runs }: Race, entrant: number, figure: keyof Timing): number {
  return median(runs, (run) => (run[entrant] as Timing)[figure]);
}

export function printRaces(races: readonly Race[]): void {
  printTable(
    ['Rows', 'Index', 'One query, ms', '64: lookups/s', 'Build, s', 'MB', 'ef', 'Recall', 'Top 3 differ'],
    races.flatMap((race) =>
      race.entrants.map(({ name, facts }, at) => [
        race.rows.toLocaleString('en'),
        name,
        medianOf(race, at, 'oneMs'),
        medianOf(race, at, 'perSecond'),
        ...facts,
      ]),
    ),
  );
}
