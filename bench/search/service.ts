import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import { closedLoop, type LoadResult, openLoop } from '../../src/evaluate/load.js';
import { median } from '../../src/evaluate/statistics.js';
import { SERVED_FLOOR, synthetic } from './dataset.js';
import { printTable, repeat, type SuiteOptions, warmUp } from './measure.js';

const ROWS = 50_000;
const ARRIVAL_RATES = [200, 1000, 5000];

/** What a service sees: latency under writes and at fixed arrival rates, and how late its event loop runs. */
export async function service({ work, runs, durationMs }: SuiteOptions): Promise<void> {
  const data = synthetic(work, 'natural', ROWS);
  const spare = Array.from(synthetic(work, 'natural', ROWS + 5000).rows(), (row, i) => i >= ROWS && row.slice()).filter(
    (row) => row !== false,
  );
  const index = await data.index();
  const search = (turn: number): Promise<unknown> => index.search(data.query(turn), { k: 10, minScore: SERVED_FLOOR });
  let writes = 0;
  const writeThenSearch = (turn: number): Promise<unknown> => {
    // Each write replaces a row far from the last, as eviction would.
    if (turn % 9 === 0) index.add((++writes * 7919) % ROWS, spare[writes % spare.length] as Float32Array);
    return search(turn);
  };
  const loads: [string, () => Promise<Partial<LoadResult>>][] = [
    ['Idle', () => setTimeout(durationMs, {})],
    ['64 clients', () => closedLoop({ clients: 64, durationMs }, search)],
    ...ARRIVAL_RATES.map((perSecond): (typeof loads)[number] => [
      `${perSecond.toLocaleString('en')} arrivals/s`,
      () => openLoop({ perSecond, durationMs }, search),
    ]),
    ['64 clients, 10% writes', () => closedLoop({ clients: 64, durationMs }, writeThenSearch)],
  ];

  await warmUp(index, data, SERVED_FLOOR);
  const rows: (string | number)[][] = [];
  for (const [label, load] of loads) {
    const timings = await repeat(runs, () => withLoopDelay(load));
    const figures = (['p50Ms', 'p99Ms', 'perSecond', 'delayMs'] as const).map((name) =>
      median(timings, (run) => run[name] ?? 0),
    );
    rows.push([label, ...figures.map((figure) => figure || '')]);
  }
  await index.close();
  printTable(['Load', 'p50, ms', 'p99, ms', 'Lookups/s', 'Event-loop delay p99, ms'], rows);
}

async function withLoopDelay<Result>(load: () => Promise<Result>): Promise<Result & { delayMs: number }> {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const result = await load();
  delays.disable();
  return { ...result, delayMs: delays.percentile(99) / 1e6 };
}
