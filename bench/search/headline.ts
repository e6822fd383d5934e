import { writeFileSync } from 'node:fs';
import { renderSvg } from '../../src/evaluate/report/charts.js';
import type { LineChart } from '../../src/evaluate/report/model.js';
import { median } from '../../src/evaluate/statistics.js';
import { SERVED_FLOOR, synthetic } from './dataset.js';
import { caseAt, compare, MAIN_PEERS, oursIn, peerMs, timeCharts } from './exact.js';
import { medianOf, printRaces, type Race, raceBySize, type Timing } from './hnsw.js';
import { formatFigure, printTable, ratio, type SuiteOptions, withPeers } from './measure.js';
import { overview } from './overview.js';
import { peersInstalled } from './peers.js';
import { footprintOf } from './scale.js';

const ROWS = 50_000;

/** How many times faster exact search is than the graph, in one run. */
type Lead = (run: Timing[]) => number;
const leadAlone: Lead = ([exact, graph]) => (graph as Timing).oneMs / (exact as Timing).oneMs;
const leadUnderLoad: Lead = ([exact, graph]) => (exact as Timing).perSecond / (graph as Timing).perSecond;

/** The figures that the README quotes: `natural` vectors, default options, and the floor that `serve` uses. */
export async function headline(options: SuiteOptions & { graphRows: number; chart?: string }): Promise<void> {
  if (!peersInstalled(options.python)) {
    console.log('To compare with NumPy, Faiss and hnswlib, give --python with bench/search/python/requirements.txt.\n');
    return overview(options);
  }
  const data = synthetic(options.work, 'natural', ROWS);
  const comparison = { data, cases: [SERVED_FLOOR, 0.85, undefined].map(caseAt), peerNames: MAIN_PEERS };
  const { runs, races } = await withPeers(options, async (peers) => ({
    runs: await compare(comparison, peers, options),
    races: await raceBySize(Math.max(ROWS, options.graphRows), ['hnswlib'], peers, options),
  }));
  const { timesRaw } = footprintOf(data);
  printRaces(races);
  const loaded = `64 clients, floor ${SERVED_FLOOR}`;
  printTable(
    [`${ROWS.toLocaleString('en')} × ${data.dimensions.toLocaleString('en')} natural vectors`, 'Result'],
    [
      ...comparison.cases.map(({ label }, at) => [
        `One query, ${label}: speed against the peer`,
        ratio(runs, (run) => peerMs(run) / oursIn(run, at).one.p50Ms),
      ]),
      [`${loaded}: p99 ÷ the peer's time for one query`, ratio(runs, (run) => oursIn(run, 0).many.p99Ms / peerMs(run))],
      [
        `${loaded}: lookups/s against hnswlib`,
        ratio(races.find(({ rows }) => rows === ROWS)?.runs ?? [], leadUnderLoad),
      ],
      ['hnswlib is faster for 1 client', crossover(races, leadAlone)],
      ['hnswlib is faster for 64 clients', crossover(races, leadUnderLoad)],
      ['Memory ÷ the raw vectors', `${formatFigure(timesRaw)}×`],
    ],
  );
  if (options.chart) writeFileSync(options.chart, renderSvg([...timeCharts(comparison, runs), ...raceCharts(races)]));
}

/** The size past which the graph stays ahead, interpolated on logarithmic scales. */
function crossover(races: readonly Race[], lead: Lead): string {
  const points = races.map(({ rows, runs }) => ({ rows, lead: Math.log(median(runs, lead)) }));
  const lastWon = points.findLastIndex((point) => point.lead >= 0);
  const [before, after] = [points[lastWon], points[lastWon + 1]];
  if (!before) return 'at every size';
  if (!after) return `not at ${formatFigure(before.rows)} rows, the most measured`;
  const rows = before.rows * (after.rows / before.rows) ** (before.lead / (before.lead - after.lead));
  return `from about ${formatFigure(Number(rows.toPrecision(2)))} rows`;
}

function raceCharts(races: readonly Race[]): LineChart[] {
  const chart = (title: string, label: string, figure: keyof Timing): LineChart => ({
    type: 'lines',
    title: `Exact search and hnswlib at recall 0.99: ${title}`,
    x: { label: 'Rows', log: true },
    y: { label, log: true },
    series: ['vetocache', 'hnswlib'].map((name, at) => ({
      name,
      points: races.filter(({ entrants }) => entrants[at]).map((race) => [race.rows, medianOf(race, at, figure)]),
    })),
  });
  return [chart('one query', 'Median milliseconds', 'oneMs'), chart('64 clients', 'Lookups a second', 'perSecond')];
}
