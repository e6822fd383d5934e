import type { LoadResult } from '../load.js';
import { formatCell, percent, rounded } from '../report/format.js';
import { type Block, bars, type Cell, command, heading, lines, note, type Report, table } from '../report/model.js';
import type { Contender, HnswTrial } from './hnsw-trial.js';
import type { LookupTrial } from './lookup-trial.js';
import { formatBytes } from './memory.js';
import type { Closeup, Step } from './search-trial.js';
import type { Sizing } from './size.js';
import type { Origin } from './supply.js';
import type { Target } from './target.js';

const LOAD_COLUMNS = ['p50 ms', 'p99 ms', 'Lookups/s', 'Samples'];
const SIZE_AXIS = { label: 'Entries', log: true };

const ms = (value: number): string => value.toFixed(2);
const loadCells = ({ p50Ms, p99Ms, perSecond, count }: LoadResult): Cell[] => [
  ms(p50Ms),
  ms(p99Ms),
  rounded(perSecond),
  count,
];

function describeVectors({ kind, name, originals }: Origin, largest: number): string {
  if (originals === null) return `generated (${name}); --vectors measures your own`;
  const sample = `${formatCell(originals)} ${kind === 'file' ? `from ${name}` : `sample questions, embedded by ${name}`}`;
  return originals < largest ? `${sample}, then varied copies of them` : sample;
}

function setting({ host, target, vectors, search }: Sizing): Block {
  const slow = host.kernel === 'javascript' ? ' (the addon did not load, so search is many times slower)' : '';
  const rows = [
    ['Host', `${host.cpu}, ${host.cores} cores, ${formatBytes(host.freeBytes)} free, Node ${host.node}`],
    ['Kernel', host.kernel + slow],
    ['Threads', formatCell(target.threads) + (target.threads > host.cores ? ' (more than there are cores)' : '')],
    ['Store', `${formatCell(target.entries)} entries of ${formatCell(target.dimensions)} dimensions, all in one scope`],
    ['Vectors', describeVectors(vectors, search.steps.at(-1)?.entries ?? 0)],
    ['Search', `the best 10 with a similarity of at least ${target.minSimilarity}`],
  ];
  return table(['Setting', 'Value'], rows);
}

function loads({ single, loaded, steady }: Closeup | LookupTrial, { concurrency, qps }: Target): Block {
  const rows = [
    ...(concurrency > 1 ? [['one at a time', ...loadCells(single)]] : []),
    [`concurrency ${formatCell(concurrency)}`, ...loadCells(loaded)],
    ...(steady ? [[`${formatCell(qps)} a second`, ...loadCells(steady)]] : []),
  ];
  return table(['Load', ...LOAD_COLUMNS], rows);
}

function closeupBlocks(closeup: Closeup, target: Target): Block[] {
  const { entries, byThreads, byFloor, memoryBytes } = closeup;
  const names = byThreads.map(({ threads }) => (threads === 0 ? 'inline' : `${threads}`));
  const rates = byThreads.map(({ loaded }) => rounded(loaded.perSecond));
  return [
    heading(`Search at ${formatCell(entries)} entries`),
    loads(closeup, target),
    note(
      `The process grew by ${formatBytes(Math.max(0, memoryBytes))}, with its worker threads and uncollected garbage.`,
    ),
    table(
      ['Threads', ...LOAD_COLUMNS],
      byThreads.map(({ loaded }, at) => [names[at] ?? '', ...loadCells(loaded)]),
    ),
    bars({
      title: 'Scaling by thread',
      axis: { label: 'Lookups/s' },
      categories: names,
      series: [{ name: `concurrency ${target.concurrency}`, values: rates }],
    }),
    table(
      ['Similarity floor', ...LOAD_COLUMNS],
      byFloor.map(({ minSimilarity, loaded }) => [minSimilarity, ...loadCells(loaded)]),
    ),
  ];
}

function sizeBlocks(steps: readonly Step[], { concurrency, p99Ms }: Target): Block[] {
  const curve = (
    name: string,
    of: (step: Step) => number,
    over = steps,
  ): { name: string; points: [number, number][] } => ({
    name,
    points: over.map((step) => [step.entries, of(step)]),
  });
  const y = { label: 'Milliseconds', log: true };
  return [
    heading('Search by size'),
    table(
      ['Entries', ...LOAD_COLUMNS, 'Meets p99', 'One, inline ms', 'One, pooled ms'],
      steps.map(({ entries, loaded, inlineMs, pooledMs }) => [
        entries,
        ...loadCells(loaded),
        loaded.p99Ms <= p99Ms ? 'yes' : 'no',
        ms(inlineMs),
        ms(pooledMs),
      ]),
    ),
    note(
      'Inline is on the calling thread, which it blocks, and pooled is on the workers. The index chooses by itself.',
    ),
    lines({
      title: `Latency at concurrency ${concurrency}`,
      x: SIZE_AXIS,
      y,
      series: [
        curve('p50', ({ loaded }) => loaded.p50Ms),
        curve('p99', ({ loaded }) => loaded.p99Ms),
        curve('target', () => p99Ms),
      ],
    }),
    lines({
      title: 'One search at a time: inline against pooled',
      x: SIZE_AXIS,
      y,
      series: [curve('inline', ({ inlineMs }) => inlineMs), curve('pooled', ({ pooledMs }) => pooledMs)],
    }),
  ];
}

function hnswBlocks({ entries, buildSeconds, expansion, recall, hnsw, exact }: HnswTrial): Block[] {
  const cells = ({ singleMs, loaded }: Contender): Cell[] => [ms(singleMs), ...loadCells(loaded)];
  return [
    heading(`Exact search against HNSW at ${formatCell(entries)} entries`),
    table(
      ['Index', 'One, ms', ...LOAD_COLUMNS, 'Recall'],
      [
        ['exact', ...cells(exact), 'all'],
        [`USearch, ef ${expansion}`, ...cells(hnsw), recall],
      ],
    ),
    note(`HNSW took ${rounded(buildSeconds)} s to index that many.`),
  ];
}

function lookupBlocks(lookup: LookupTrial, target: Target): Block[] {
  const { entries, stages, hits } = lookup;
  return [
    heading(`Whole lookups at ${formatCell(entries)} entries`),
    loads(lookup, target),
    table(
      ['Stage', 'Alone, lookups/s', 'Under load, mean ms with waiting'],
      stages.map(({ stage, perSecond, meanMs }) => [stage, rounded(perSecond), ms(meanMs)]),
    ),
    bars({
      title: 'What each stage can do alone: the shortest bar is the bottleneck',
      axis: { label: 'Lookups/s' },
      categories: stages.map(({ stage }) => stage),
      series: [{ name: 'capacity', values: stages.map(({ perSecond }) => rounded(perSecond)) }],
    }),
    note(
      `The questions are short rewordings and near misses, of which ${percent(hits.value)} were served. None is an ` +
        'exact repeat, which would skip all three stages, and copies give the gate up to ten candidates to refuse, ' +
        'which is its worst case. HTTP and the store are not included.',
    ),
  ];
}

export function sizingReport(sizing: Sizing, answer: readonly string[], serve: string): Report {
  const { target, search, hnsw, lookup } = sizing;
  return {
    title: 'Sizing this host',
    blocks: [
      setting(sizing),
      note('Every figure in the tables was measured just now. The answer at the end says which of its own are not.'),
      ...closeupBlocks(search.closeup, target),
      ...sizeBlocks(search.steps, target),
      ...(hnsw ? hnswBlocks(hnsw) : []),
      ...(lookup ? lookupBlocks(lookup, target) : []),
      heading('Answer'),
      ...answer.map(note),
      command(serve),
    ],
  };
}
