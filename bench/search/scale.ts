import { median } from '../../src/evaluate/statistics.js';
import { availableThreads } from '../../src/search/threads.js';
import { type Dataset, synthetic } from './dataset.js';
import { printTable, ratio, repeat, type SuiteOptions, searchLoad, warmUp } from './measure.js';

/** Memory, loading and search at 50,000 rows and at ten times as many. */
export async function scale({
  work,
  runs,
  durationMs,
  dimensions,
}: SuiteOptions & { dimensions: number }): Promise<void> {
  const largeData = synthetic(work, 'broad', 500_000, dimensions);
  const small = await fill(synthetic(work, 'broad', 50_000, dimensions));
  const large = await fill(largeData);
  const time = async ({ index, data }: typeof small): Promise<{ one: number; many: number }> => ({
    one: (await searchLoad(index, data, { clients: 1, minScore: 0.85, durationMs })).p50Ms,
    many: (await searchLoad(index, data, { clients: 64, minScore: 0.85, durationMs })).p50Ms,
  });
  const timings = await repeat(runs, async () => ({ small: await time(small), large: await time(large) }));
  await Promise.all([small.index.close(), large.index.close()]);

  const rows = (['small', 'large'] as const).map((size) => {
    const { data, addsPerSecond, bytes } = { small, large }[size];
    const times = (['one', 'many'] as const).map((side) => median(timings, (run) => run[size][side]));
    return [data.count, addsPerSecond, bytes / 1e6, bytes / (4 * data.count * dimensions), ...times];
  });
  const growth = (['one', 'many'] as const).map((side) => ratio(timings, (run) => run.large[side] / run.small[side]));
  printTable(
    ['Rows', 'Adds/s', 'Resident MB', '÷ raw vectors', 'One query, ms', '64 clients: p50, ms'],
    [...rows, ['Growth', '', large.bytes / small.bytes, '', ...growth]],
  );
  console.log(`Starting ${availableThreads()} workers and searching added ${Math.round(small.workerBytes / 1e6)} MB.`);
}

interface Filled {
  data: Dataset;
  index: ReturnType<Dataset['index']>;
  addsPerSecond: number;
  bytes: number;
  workerBytes: number;
}

async function fill(data: Dataset): Promise<Filled> {
  const empty = process.memoryUsage.rss();
  const started = performance.now();
  const index = data.index();
  const addsPerSecond = (1000 * data.count) / (performance.now() - started);
  const full = process.memoryUsage.rss();
  await warmUp(index, data, 0.85);
  return { data, index, addsPerSecond, bytes: full - empty, workerBytes: process.memoryUsage.rss() - full };
}
