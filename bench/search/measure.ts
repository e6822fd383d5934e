import { closedLoop, type Load, type LoadResult } from '../../src/evaluate/load.js';
import { formatCell, rounded } from '../../src/evaluate/report/format.js';
import { table } from '../../src/evaluate/report/model.js';
import { renderTable } from '../../src/evaluate/report/terminal.js';
import { percentile } from '../../src/evaluate/statistics.js';
import type { KernelName, VectorIndex } from '../../src/search/index.js';
import type { Dataset } from './dataset.js';
import { Peers } from './peers.js';

const DIGITS = 3;

export interface SuiteOptions {
  work: string;
  python: string;
  runs: number;
  durationMs: number;
  kernel?: KernelName;
}

type SearchLoad = Load & { minScore?: number };

/** Closed-loop clients that ask for the top 10 through the public `search`. */
export function searchLoad(index: Pick<VectorIndex, 'search'>, data: Dataset, load: SearchLoad): Promise<LoadResult> {
  const options = { k: 10, minScore: load.minScore };
  return closedLoop(load, (turn) => index.search(data.query(turn), options));
}

/** Starts the workers and lets the JIT settle. */
export async function warmUp(index: Pick<VectorIndex, 'search'>, data: Dataset, minScore?: number): Promise<void> {
  for (const clients of [64, 1]) await searchLoad(index, data, { clients, minScore, durationMs: 400 });
}

export async function repeat<Result>(runs: number, run: () => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  while (results.length < runs) results.push(await run());
  return results;
}

export const formatFigure = (figure: number): string => formatCell(rounded(figure, DIGITS));

/** The median of a ratio taken within each run, and its range. */
export function ratio<Run>(runs: readonly Run[], figure: (run: Run) => number): string {
  const [lowest, middle, highest] = [0, 0.5, 1].map((share) => formatFigure(percentile(runs.map(figure), share)));
  return `${middle}× (${lowest}–${highest})`;
}

export function printTable(columns: readonly string[], rows: readonly (readonly (string | number)[])[]): void {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === 'number' ? rounded(cell, DIGITS) : cell)));
  console.log(`${renderTable(table(columns, cells))}\n`);
}

export async function withPeers<Result>(
  { python }: SuiteOptions,
  use: (peers: Peers) => Promise<Result>,
): Promise<Result> {
  const peers = new Peers(python);
  try {
    return await use(peers);
  } finally {
    peers.close();
  }
}

/** A timing means nothing unless both sides answer the same question. Rounding may swap a near tie. */
export async function checkAgreement(index: VectorIndex, data: Dataset, peers: Peers, peer: string): Promise<void> {
  const theirs = await peers.nearest(peer, 20);
  const ours = await Promise.all(theirs.map((_, turn) => index.search(data.query(turn))));
  const missing = ours.flatMap((hits, turn) => hits.filter(({ id }) => !theirs[turn]?.includes(id)));
  if (missing.length > 2) throw new Error(`${peer} lacks ${missing.length} of our 200 nearest rows`);
}
