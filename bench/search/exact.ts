import { writeFileSync } from 'node:fs';
import type { LoadResult } from '../../src/evaluate/load.js';
import { renderSvg } from '../../src/evaluate/report/charts.js';
import { rounded } from '../../src/evaluate/report/format.js';
import type { BarChart } from '../../src/evaluate/report/model.js';
import { median } from '../../src/evaluate/statistics.js';
import type { Distribution } from '../../src/evaluate/synthetic-vectors.js';
import { type Dataset, SERVED_FLOOR, synthetic } from './dataset.js';
import {
  checkAgreement,
  printTable,
  ratio,
  repeat,
  type SuiteOptions,
  searchLoad,
  warmUp,
  withPeers,
} from './measure.js';
import type { Peers, PeerTiming } from './peers.js';

export const MAIN_PEERS = ['NumPy', 'Faiss'];
const OTHER_PEERS = ['Faiss Panorama', 'USearch exact'];

interface Case {
  label: string;
  minScore?: number;
  pruning: boolean;
}

export interface Run {
  /** By case. */
  ours: { one: LoadResult; many: LoadResult }[];
  /** By peer. */
  theirs: { one: PeerTiming; many: PeerTiming }[];
}

export interface Comparison {
  data: Dataset;
  cases: Case[];
  peerNames: string[];
}

export interface PeerOptions extends SuiteOptions {
  rows: number;
  dimensions: number;
  allPeers?: boolean;
  chart?: string;
}

export function caseAt(minScore: number | undefined): Case {
  return { label: minScore ? `floor ${minScore}` : 'no floor', minScore, pruning: true };
}

export async function exact(options: PeerOptions): Promise<void> {
  const { work, rows, dimensions, allPeers, chart } = options;
  const peerNames = allPeers ? [...MAIN_PEERS, ...OTHER_PEERS] : MAIN_PEERS;
  const casesByDistribution: [Distribution, Case[]][] = [
    ['natural', [...[SERVED_FLOOR, 0.85, undefined].map(caseAt), { label: 'float32 only', pruning: false }]],
    ['broad', [SERVED_FLOOR, 0.85].map(caseAt)],
    ['crowded', [caseAt(0.8)]],
  ];
  await withPeers(options, async (peers) => {
    for (const [distribution, cases] of casesByDistribution) {
      console.log(`${distribution} vectors`);
      const comparison = { data: synthetic(work, distribution, rows, dimensions), cases, peerNames };
      const runs = await compare(comparison, peers, options);
      if (chart && distribution === 'natural') writeFileSync(chart, renderSvg(timeCharts(comparison, runs)));
    }
  });
}

/** In each run the peers take their turn and then we do, so that a slow spell of the host falls on both. */
export async function compare(comparison: Comparison, peers: Peers, options: SuiteOptions): Promise<Run[]> {
  const { data, cases, peerNames } = comparison;
  const { durationMs, kernel } = options;
  const pruned = await data.index({ kernel });
  const plain = cases.some(({ pruning }) => !pruning) ? await data.index({ kernel, pruning: false }) : pruned;
  await peers.load(data);
  for (const peer of peerNames) await checkAgreement(pruned, data, peers, peer);
  for (const index of [plain, pruned]) await warmUp(index, data, cases[0]?.minScore);

  const runs = await repeat(options.runs, async () => {
    const run: Run = { ours: [], theirs: [] };
    for (const peer of peerNames) {
      run.theirs.push({
        one: await peers.time(peer, 1, durationMs / 2),
        many: await peers.time(peer, 64, durationMs / 2),
      });
    }
    for (const { minScore, pruning } of cases) {
      const load = (clients: number): Promise<LoadResult> =>
        searchLoad(pruning ? pruned : plain, data, { clients, minScore, durationMs });
      run.ours.push({ one: await load(1), many: await load(64) });
    }
    return run;
  });
  console.log(`${data.count} × ${data.dimensions}, ${pruned.kernel} kernel`);
  printRuns(comparison, runs);
  await Promise.all([pruned.close(), plain.close()]);
  return runs;
}

export const oursIn = (run: Run, position: number): Run['ours'][number] => run.ours[position] as Run['ours'][number];
const theirsIn = (run: Run, position: number): Run['theirs'][number] => run.theirs[position] as Run['theirs'][number];
const mainPeers = (run: Run): Run['theirs'] => run.theirs.slice(0, MAIN_PEERS.length);

/** The faster peer's time for one query. */
export const peerMs = (run: Run): number => Math.min(...mainPeers(run).map(({ one }) => one.p50Ms));

function printRuns({ cases, peerNames }: Comparison, runs: Run[]): void {
  const peerRate = (run: Run): number => Math.max(...mainPeers(run).map(({ many }) => many.perSecond));
  printTable(
    ['', 'One query, ms', '64 at once: p50, ms', 'p99, ms', 'Lookups/s'],
    [
      ...cases.map(({ label }, i) => [
        `vetocache, ${label}`,
        median(runs, (run) => oursIn(run, i).one.p50Ms),
        median(runs, (run) => oursIn(run, i).many.p50Ms),
        median(runs, (run) => oursIn(run, i).many.p99Ms),
        median(runs, (run) => oursIn(run, i).many.perSecond),
      ]),
      ...peerNames.map((peer, i) => [
        peer,
        median(runs, (run) => theirsIn(run, i).one.p50Ms),
        median(runs, (run) => theirsIn(run, i).many.p50Ms),
        '',
        median(runs, (run) => theirsIn(run, i).many.perSecond),
      ]),
    ],
  );
  printTable(
    ['Against the faster peer', 'One query: speed', '64: throughput', '64: p50 ÷ its one query', '64: p99 ÷ the same'],
    cases.map(({ label }, i) => [
      label,
      ratio(runs, (run) => peerMs(run) / oursIn(run, i).one.p50Ms),
      ratio(runs, (run) => oursIn(run, i).many.perSecond / peerRate(run)),
      ratio(runs, (run) => oursIn(run, i).many.p50Ms / peerMs(run)),
      ratio(runs, (run) => oursIn(run, i).many.p99Ms / peerMs(run)),
    ]),
  );
}

export function timeCharts({ data, cases, peerNames }: Comparison, runs: Run[]): BarChart[] {
  const size = `${data.count.toLocaleString('en')} × ${data.dimensions.toLocaleString('en')}`;
  const chart = (title: string, side: 'one' | 'many'): BarChart => {
    const times = [
      ...cases.map((_, i) => median(runs, (run) => oursIn(run, i)[side].p50Ms)),
      ...peerNames.map((_, i) => median(runs, (run) => theirsIn(run, i)[side].p50Ms)),
    ];
    return {
      type: 'bars',
      title: `Exact top 10 of ${size}: ${title}`,
      axis: { label: 'Median milliseconds; shorter is better' },
      categories: [...cases.map(({ label }) => `vetocache: ${label}`), ...peerNames],
      series: [{ name: title, values: times.map((ms) => rounded(ms, 3)) }],
    };
  };
  return [chart('one query', 'one'), chart('64 queries at once', 'many')];
}
