import { median } from '../../src/evaluate/statistics.js';
import { availableKernels } from '../../src/search/kernels.js';
import { SERVED_FLOOR, synthetic } from './dataset.js';
import { printTable, repeat, type SuiteOptions, searchLoad, warmUp } from './measure.js';

export async function kernels({ work, runs, durationMs }: SuiteOptions): Promise<void> {
  const data = synthetic(work, 'natural', 50_000);
  const rows: (string | number)[][] = [];
  for (const kernel of availableKernels()) {
    const index = await data.index({ kernel });
    await warmUp(index, data, SERVED_FLOOR);
    const timings = await repeat(runs, async () => ({
      one: await searchLoad(index, data, { clients: 1, minScore: SERVED_FLOOR, durationMs }),
      unbounded: await searchLoad(index, data, { clients: 1, durationMs }),
      many: await searchLoad(index, data, { clients: 64, minScore: SERVED_FLOOR, durationMs }),
    }));
    rows.push([
      kernel,
      median(timings, ({ one }) => one.p50Ms),
      median(timings, ({ unbounded }) => unbounded.p50Ms),
      median(timings, ({ many }) => many.p50Ms),
      median(timings, ({ many }) => many.perSecond),
    ]);
    await index.close();
  }
  printTable(['Kernel', 'One query, ms', 'With no minScore, ms', '64 clients: p50, ms', 'Lookups/s'], rows);
}
