import { closedLoop, type LoadResult } from '../../src/evaluate/load.js';
import { median } from '../../src/evaluate/statistics.js';
import { Arranger } from '../../src/search/arranger.js';
import { chooseKernel } from '../../src/search/kernels.js';
import { RowStore } from '../../src/search/row-store.js';
import { Scheduler } from '../../src/search/scheduler.js';
import { availableThreads } from '../../src/search/threads.js';
import { checkVector } from '../../src/search/vector.js';
import { SERVED_FLOOR, synthetic } from './dataset.js';
import { printTable, repeat, type SuiteOptions } from './measure.js';

const SIZES = [1, 100, 1000, 3000, 10_000, 30_000, 50_000];

/** Where a partition is best searched. The index has no option that forces the pool, so this drives its scheduler. */
export async function inline({
  work,
  runs,
  durationMs,
  dimensions,
}: SuiteOptions & { dimensions: number }): Promise<void> {
  const data = synthetic(work, 'natural', Math.max(...SIZES), dimensions);
  const store = new RowStore(dimensions, chooseKernel(undefined), true);
  const arranger = new Arranger(store);
  const limits = { threads: availableThreads(), maxQueue: 64 };
  const schedulers = [{ threads: 0 }, { inlineWork: 0 }, {}].map(
    (forced) => new Scheduler(store, { ...limits, ...forced }),
  );
  const search = { k: 10, minScore: SERVED_FLOOR, partition: '' };
  const load = (scheduler: Scheduler, clients: number): Promise<LoadResult> =>
    closedLoop({ clients, durationMs }, (turn) => scheduler.search(checkVector(data.query(turn), dimensions), search));

  const rows: (string | number)[][] = [];
  for (const vector of data.rows()) {
    store.add(store.size, checkVector(vector, dimensions), '');
    if (!SIZES.includes(store.size)) continue;
    await arranger.settle();
    const timings = await repeat(runs, async () => {
      const run: number[] = [];
      for (const clients of [1, 64])
        for (const scheduler of schedulers) run.push((await load(scheduler, clients)).p50Ms);
      return run;
    });
    rows.push([store.size, ...(timings[0] ?? []).map((_, i) => median(timings, (run) => run[i] as number))]);
  }
  await Promise.all(schedulers.map((scheduler) => scheduler.close()));
  printTable(
    [`Rows × ${dimensions}`, 'One query, ms: inline', 'pool', 'chosen', '64 clients, p50 ms: inline', 'pool', 'chosen'],
    rows,
  );
}
