import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { median } from '../../src/evaluate/statistics.js';
import { type Dataset, SERVED_FLOOR, synthetic } from './dataset.js';
import { printTable, repeat, type SuiteOptions, searchLoad, warmUp } from './measure.js';

const SMALL = 50_000;

export interface Footprint {
  addSeconds: number;
  settleSeconds: number;
  /** The longest that the event loop waited while the index settled. */
  stallMs: number;
  bytes: number;
  timesRaw: number;
  saveSeconds: number;
  /** Until the first search is answered. */
  loadSeconds: number;
}

export function footprintOf({ folder, dimensions, count }: Dataset): Footprint {
  const script = [join(import.meta.dirname, 'footprint.ts'), folder, String(dimensions), String(count)];
  return JSON.parse(execFileSync(process.execPath, ['--import', 'tsx', ...script], { encoding: 'utf8' }));
}

/** What an index costs to fill, to hold, to load and to search, at 50,000 rows and at a larger size. */
export async function scale(options: SuiteOptions & { rows: number; dimensions: number }): Promise<void> {
  const { work, runs, durationMs, dimensions } = options;
  const rows: (string | number)[][] = [];
  for (const count of new Set([SMALL, options.rows])) {
    const data = synthetic(work, 'natural', count, dimensions);
    const { addSeconds, settleSeconds, stallMs, bytes, timesRaw, saveSeconds, loadSeconds } = footprintOf(data);
    const index = await data.index();
    await warmUp(index, data, SERVED_FLOOR);
    const times: number[] = [];
    for (const clients of [1, 64]) {
      const loads = await repeat(runs, () => searchLoad(index, data, { clients, minScore: SERVED_FLOOR, durationMs }));
      times.push(median(loads, ({ p50Ms }) => p50Ms));
    }
    await index.close();
    rows.push([count, addSeconds, settleSeconds, stallMs, bytes / 1e6, timesRaw, saveSeconds, loadSeconds, ...times]);
  }
  const filling = ['Add, s', 'Settle, s', 'Longest stall, ms', 'Resident MB', '÷ raw vectors', 'Save, s', 'Load, s'];
  printTable(['Rows', ...filling, 'One query, ms', '64 clients: p50, ms'], rows);
}
