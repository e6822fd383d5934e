import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { LoadResult } from '../../src/evaluate/load.js';
import { median } from '../../src/evaluate/statistics.js';
import { ask, type Metrics, withGrowth } from './client.js';
import type { Server } from './servers.js';
import { API_KEY, CHAT_PATH, requestBody } from './workload.js';

export interface WrkLoad {
  questions: readonly string[];
  connections: number;
  seconds: number;
  /** Gives each request a body of its own, by a counter in a field that no cache key holds. */
  novel?: boolean;
}

const COUNTER = { metadata: { trace: '#'.repeat(12) } };
const NUMBERS_PER_RUN = 1e9;
let runsSoFar = 0;

/** Loads the server from another process. Throws if a single request fails. */
export async function runWrk(
  { url }: Server,
  { questions, connections, seconds, novel }: WrkLoad,
): Promise<LoadResult> {
  const running = promisify(execFile)('wrk', [
    ...['--threads', '1', '--connections', `${connections}`, '--duration', `${seconds}s`, '--timeout', '10s'],
    ...['--header', `Authorization: Bearer ${API_KEY}`, '--header', 'Content-Type: application/json'],
    ...['--script', join(import.meta.dirname, 'rotate.lua'), url + CHAT_PATH, `${NUMBERS_PER_RUN * runsSoFar++}`],
  ]);
  const bodies = questions.map((question) => requestBody(question, novel ? COUNTER : {}));
  // A wrk that is missing or fails is reported below, and more clearly than by a broken pipe.
  running.child.stdin?.on('error', () => {}).end(bodies.join('\n'));
  const { stdout } = await running;
  const { failures, ...result } = JSON.parse(stdout.slice(stdout.lastIndexOf('{')));
  if (failures > 0 || result.count === 0) throw new Error(`${url} failed ${failures} of ${result.count} requests`);
  return result;
}

/** As `runWrk`, but throws unless the proxy counted every request as a hit for this reason. */
export async function runHits(
  proxy: Server,
  load: WrkLoad,
  reason: 'exact' | 'semantic',
): Promise<[LoadResult, Metrics]> {
  const [result, growth] = await withGrowth(proxy, async () => {
    const measured = await runWrk(proxy, load);
    // wrk leaves with requests under way. One more waits them out, so that they do not count in the next run.
    await ask(proxy, load.questions[0] as string);
    return measured;
  });
  const hits = growth(`served_total{reason="${reason}"}`);
  const results = ['hit', 'miss', 'bypass', 'coalesced'].map((name) => growth(`requests_total{result="${name}"}`));
  const others = results.reduce((sum, count) => sum + count) - hits;
  if (hits < result.count || others > 0) {
    throw new Error(`${result.count} responses, but ${hits} ${reason} hits and ${others} other results`);
  }
  return [result, growth];
}

type Rivals<Each> = Record<'peer' | 'ours', Each>;

/** Takes turns, after a round to warm up, so that the host's moods fall on both alike. */
export async function interleave(
  runs: number,
  { peer, ours }: Rivals<() => Promise<LoadResult>>,
): Promise<Rivals<LoadResult[]>> {
  await peer();
  await ours();
  const results: Rivals<LoadResult[]> = { peer: [], ours: [] };
  for (let run = 0; run < runs; run++) {
    results.peer.push(await peer());
    results.ours.push(await ours());
  }
  return results;
}

export function ratios(ours: readonly LoadResult[], peer: readonly LoadResult[]): number[] {
  return ours.map(({ perSecond }, run) => perSecond / (peer[run] as LoadResult).perSecond);
}

export const LOAD_COLUMNS = ['Requests/s', 'p50 ms', 'p99 ms'];

export function medianCells(runs: readonly LoadResult[]): [perSecond: number, p50Ms: string, p99Ms: string] {
  const of = (field: keyof LoadResult): number => median(runs, (run) => run[field]);
  return [Math.round(of('perSecond')), of('p50Ms').toFixed(1), of('p99Ms').toFixed(1)];
}
