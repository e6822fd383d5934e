import { statSync } from 'node:fs';
import { note, type Report, table } from '../../src/evaluate/report/model.js';
import { median } from '../../src/evaluate/statistics.js';
import { startReplica, withReplicas } from './replicas.js';

const ENTRIES = 50_000;
const LOADS = 3;
const SOAK = { maxEntries: 5000, dimensions: 384, rounds: 8, requestsPerRound: 10_000 };

const megabytes = (bytes: number): number => Math.round(bytes / 1e5) / 10;

function fileMegabytes(store: string): number | null {
  const stats = statSync(store, { throwIfNoEntry: false });
  return stats ? megabytes(stats.size) : null;
}

export async function load(store: string): Promise<Report> {
  const rows = [];
  for (const dimensions of [384, 1536]) {
    const options = { store, embedder: { id: 'benchmark', dimensions } };
    const row = await withReplicas(1, options, async ([writer]) => {
      const empty = await writer('usage');
      await writer('fill', ENTRIES, dimensions, false);
      const [times, sizes]: [number[], number[]] = [[], []];
      while (times.length < LOADS) {
        const reader = await startReplica();
        times.push(await reader('open', options));
        const { entries, rss } = await reader('usage');
        if (entries !== ENTRIES) throw new Error(`${entries} of ${ENTRIES} entries were loaded.`);
        sizes.push(rss);
        await reader('close');
      }
      const [milliseconds, rss] = [median(times), median(sizes)];
      const perEntry = Math.round((rss - empty.rss) / ENTRIES);
      return [
        dimensions,
        Math.round(milliseconds),
        megabytes(empty.rss),
        megabytes(rss),
        perEntry,
        fileMegabytes(store),
      ];
    });
    rows.push(row);
  }
  return {
    title: `Starting on ${ENTRIES} entries with answers of 1 kB`,
    blocks: [
      table(['dimensions', 'ms to ready', 'RSS MB, empty', 'RSS MB', 'bytes an entry', 'file MB'], rows),
      note(`The median of ${LOADS} new processes. A file is in the system's page cache.`),
    ],
  };
}

export function soak(store: string): Promise<Report> {
  const { maxEntries, dimensions, rounds, requestsPerRound } = SOAK;
  return withReplicas(1, { store, maxEntries, embedder: { id: 'benchmark', dimensions } }, async ([replica]) => {
    const rows = [];
    for (let round = 1; round <= rounds; round++) {
      await replica('fill', requestsPerRound, dimensions, true);
      const { entries, rss, heap } = await replica('usage');
      rows.push([round * requestsPerRound, entries, megabytes(rss), megabytes(heap), fileMegabytes(store)]);
    }
    return {
      title: 'New questions, each of which evicts an entry',
      blocks: [table(['requests', 'entries', 'RSS MB', 'heap MB', 'file MB'], rows)],
    };
  });
}
