import { closedLoop, type LoadResult, percentile } from '../../src/evaluate/sizing/load.js';
import type { VectorIndex } from '../../src/search/index.js';
import type { Dataset } from './dataset.js';
import { Peers } from './peers.js';

export interface Settings {
  work: string;
  python: string;
  runs: number;
  durationMs: number;
}

export interface Load {
  clients: number;
  minScore?: number;
  durationMs: number;
}

/** Closed-loop clients that ask for the top 10 through the public `search`. */
export function searchLoad(index: Pick<VectorIndex, 'search'>, data: Dataset, load: Load): Promise<LoadResult> {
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

export function median<Run>(runs: readonly Run[], figure: (run: Run) => number): number {
  return percentile(runs.map(figure), 0.5);
}

/** The median of a ratio taken within each run, and its range. */
export function ratio<Run>(runs: readonly Run[], figure: (run: Run) => number): string {
  const [lowest, middle, highest] = [0, 0.5, 1].map((share) => rounded(percentile(runs.map(figure), share)));
  return `${middle}× (${lowest}–${highest})`;
}

export function rounded(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

/** As Markdown, ready for docs/performance.md. */
export function printTable(head: readonly string[], rows: readonly (readonly (string | number)[])[]): void {
  const cells = [head, ...rows].map((row) => row.map((cell) => (typeof cell === 'number' ? rounded(cell) : cell)));
  const widths = head.map((_, column) => Math.max(3, ...cells.map((row) => row[column]?.length ?? 0)));
  const lines = cells.toSpliced(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  for (const row of lines) console.log(`| ${widths.map((width, i) => (row[i] ?? '').padEnd(width)).join(' | ')} |`);
  console.log();
}

export async function withPeers({ python }: Settings, use: (peers: Peers) => Promise<void>): Promise<void> {
  const peers = new Peers(python);
  try {
    await use(peers);
  } finally {
    peers.close();
  }
}

/** A timing means nothing unless both sides answer the same question. Rounding may swap a near tie. */
export async function checkAgreement(index: VectorIndex, data: Dataset, peers: Peers, peer: string): Promise<void> {
  const theirs = await peers.nearest(peer, 20);
  const ours = await Promise.all(theirs.map((_, turn) => index.search(data.query(turn))));
  const strays = ours.flatMap((hits, turn) => hits.filter(({ id }) => !theirs[turn]?.includes(id)));
  if (strays.length > 2) throw new Error(`${peer} lacks ${strays.length} of our 200 nearest rows`);
}
