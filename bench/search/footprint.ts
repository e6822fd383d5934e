// Fills, saves and loads one index, and prints what that cost. A process of its own has no other garbage to count.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { VectorIndex } from '../../src/search/index.js';
import { Dataset } from './dataset.js';
import type { Footprint } from './scale.js';

const [folder = '', dimensions, count] = process.argv.slice(2);
const data = new Dataset(folder, Number(dimensions), Number(count));
const file = join(folder, 'saved.index');

async function secondsOf(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

const empty = process.memoryUsage.rss();
const index = new VectorIndex({ dimensions: data.dimensions });
const addSeconds = await secondsOf(() => {
  for (const row of data.rows()) index.add(index.size, row);
});
const delays = monitorEventLoopDelay({ resolution: 1 });
delays.enable();
const settleSeconds = await secondsOf(() => index.settled());
delays.disable();
const bytes = process.memoryUsage.rss() - empty;
const saveSeconds = await secondsOf(() => index.save(file));
const loadSeconds = await secondsOf(async () => (await VectorIndex.load(file)).search(data.query(0)));
rmSync(file);

const timesRaw = bytes / (4 * data.count * data.dimensions);
const stallMs = delays.max / 1e6;
const footprint: Footprint = { addSeconds, settleSeconds, stallMs, bytes, timesRaw, saveSeconds, loadSeconds };
console.log(JSON.stringify(footprint));
