import { writeFileSync } from 'node:fs';
import type { LoadResult } from '../../src/evaluate/load.js';
import { renderSvg } from '../../src/evaluate/report/charts.js';
import { rounded } from '../../src/evaluate/report/format.js';
import type { BarChart } from '../../src/evaluate/report/model.js';
import { median } from '../../src/evaluate/statistics.js';
import { type Dataset, synthetic } from './dataset.js';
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

const MAIN_PEERS = ['NumPy', 'Faiss'];
const OTHER_PEERS = ['Faiss Panorama', 'USearch exact'];

interface Case {
  label: string;
  minScore?: number;
  pruning: boolean;
}

interface Run {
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

export async function targets(options: PeerOptions): Promise<void> {
  const { work, rows, dimensions, allPeers, chart } = options;
  const broad = {
    data: synthetic(work, 'broad', rows, dimensions),
    cases: [
      { label: 'broad, minScore 0.85', minScore: 0.85, pruning: true },
      { label: 'broad, no minScore', pruning: true },
      { label: 'float32 only', pruning: false },
    ],
    peerNames: allPeers ? [...MAIN_PEERS, ...OTHER_PEERS] : MAIN_PEERS,
  };
  const crowded = {
    data: synthetic(work, 'crowded', rows, dimensions),
    cases: [{ label: 'crowded, minScore 0.80', minScore: 0.8, pruning: true }],
    peerNames: MAIN_PEERS,
  };
  await withPeers(options, async (peers) => {
    const runs = await compare(broad, peers, options);
    await compare(crowded, peers, options);
    if (chart) writeFileSync(chart, drawChart(broad, runs));
  });
}

/** In each run the peers take their turn and then we do, so that a slow spell of the host falls on both. */
export async function compare(comparison: Comparison, peers: Peers, options: SuiteOptions): Promise<Run[]> {
  const { data, cases, peerNames } = comparison;
  const { durationMs } = options;
  const pruned = data.index();
  const plain = cases.some(({ pruning }) => !pruning) ? data.index({ pruning: false }) : pruned;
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

const oursIn = (run: Run, position: number): Run['ours'][number] => run.ours[position] as Run['ours'][number];
const theirsIn = (run: Run, position: number): Run['theirs'][number] => run.theirs[position] as Run['theirs'][number];

function printRuns({ cases, peerNames }: Comparison, runs: Run[]): void {
  const mainPeers = (run: Run): Run['theirs'] => run.theirs.slice(0, MAIN_PEERS.length);
  const peerMs = (run: Run): number => Math.min(...mainPeers(run).map(({ one }) => one.p50Ms));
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

function drawChart({ data, cases, peerNames }: Comparison, runs: Run[]): string {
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
  return renderSvg([chart('one query', 'one'), chart('64 queries at once', 'many')]);
}
