// `index: 'store'` against `index: 'memory'`, on one Postgres that grows through the sizes.
import { join } from 'node:path';
import { Command } from 'commander';
import { note, table } from '../../src/evaluate/report/model.js';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { count, median, percentile } from '../../src/evaluate/statistics.js';
import { wholeNumber } from '../arguments.js';
import type { Probe, Probed } from '../store/replica.js';
import { startReplica } from '../store/replicas.js';
import { hitRate, invalidation } from '../store/sharing.js';
import { Corpus, LARGE } from './corpus.js';
import { startServer } from './server.js';

const STARTS = { store: 3, memory: 1 };
const WARM_UP_SHARE = 0.1;

const sizesArgument = (text: string): number[] =>
  text
    .split(',')
    .map(wholeNumber)
    .sort((a, b) => a - b);

const options = new Command('npm run bench -- pgvector')
  .option('--sizes <counts>', 'entries, with commas between', sizesArgument, [10_000, 100_000, 1_000_000])
  .option('--dimensions <count>', 'of each vector', wholeNumber, 384)
  .option('--lookups <count>', 'at each size', wholeNumber, 2000)
  .option('--memory-up-to <count>', 'the largest size at which to run the index in memory too', wholeNumber, 1_000_000)
  .option('--replicas', 'first compare four replicas with one')
  .option('--postgres <folder>', 'an installation of Postgres with pgvector', '/var/tmp/vetocache-pgvector')
  .option('--gigabytes <count>', 'for its shared buffers, and again for building graphs', wholeNumber, 4)
  .option('--port <number>', 'for that server', wholeNumber, 15_432)
  .option('--store <url>', "an empty database to fill instead, as a superuser; it takes only the installation's psql")
  .parse()
  .opts();

const tenths = (value: number): number => Math.round(10 * value) / 10;

async function measure(corpus: Corpus, index: 'store' | 'memory', probes: Probe[]): Promise<(string | number)[]> {
  const starts: number[] = [];
  for (;;) {
    const replica = await startReplica();
    starts.push(await replica('openUntilHit', { ...corpus.options, index }, corpus.exactRepeat));
    if (starts.length < STARTS[index]) {
      await replica('close');
      continue;
    }
    const results = await replica('probe', probes);
    const { rss, heap } = await replica('usage');
    await replica('close');
    const timed = results.slice(WARM_UP_SHARE * results.length);
    const times = (large: boolean): number[] => {
      const each = timed.filter(({ principal }) => (principal === LARGE) === large).map(({ ms }) => ms);
      return [0.5, 0.99].map((share) => tenths(percentile(each, share)));
    };
    const outcomes = (['hit', 'wrong', 'bypass'] satisfies Probed['outcome'][]).map((name) =>
      count(results, ({ outcome }) => outcome === name),
    );
    return [
      index,
      tenths(rss / 1e6),
      tenths(heap / 1e6),
      Math.round(median(starts)),
      ...outcomes,
      ...times(true),
      ...times(false),
    ];
  }
}

const bin = join(options.postgres, 'bin');
const store: string = options.store ?? startServer(bin, options.port, options.gigabytes);
if (options.replicas)
  for (const suite of [hitRate, invalidation]) console.log(renderTerminal(await suite(store, 'store')));

const corpus = new Corpus(store, join(bin, 'psql'), options.dimensions, options.lookups);
for (const size of options.sizes as number[]) {
  const startedAt = performance.now();
  await corpus.growTo(size);
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  const probes = corpus.probes();
  const rows = [await measure(corpus, 'store', probes)];
  if (size <= options.memoryUpTo) rows.push(await measure(corpus, 'memory', probes));
  const times = ['large p50 ms', 'p99', 'tenant p50 ms', 'p99'];
  const blocks = [
    table(['index', 'RSS MB', 'heap MB', 'ms to first hit', 'hits', 'wrong', 'bypassed', ...times], rows),
    note(`Half of the entries are in one scope, and half in 20 tenants'. Loading took ${seconds} s.`),
    note(
      `${probes.length} whole lookups, one at a time, with synthetic vectors. Half are rewordings, and half are new.`,
    ),
  ];
  console.log(renderTerminal({ title: `${size} entries of ${options.dimensions} dimensions`, blocks }));
}
