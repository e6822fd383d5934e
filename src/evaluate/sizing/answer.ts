import { formatCell, percent, rounded } from '../report/format.js';
import { hnswCrossover, type Verdict } from './estimates.js';
import { LEAST_RECALL } from './hnsw-trial.js';
import { formatBytes, indexBytes } from './memory.js';
import { entriesToKeep } from './serve-command.js';
import type { Sizing } from './size.js';

/** A host that is planned to run flat out has no p99 to speak of. */
const PLANNED_LOAD = 0.7;
const NOTICEABLE_LOAD = 0.25;
const STAGE_NAMES = { embed: 'the embedder', search: 'search', gate: 'the gate' };
const REMEDIES = {
  embed: 'A local model goes faster on more cores; a remote one takes the work off this host.',
  search: 'More cores, fewer entries in one scope or a higher --min-similarity would help.',
  gate: 'It runs on the main thread, so more cores help only with --workers.',
};

const figure = (value: number): string => formatCell(rounded(value));

function verdictOf(
  subject: string,
  { meets, basis, p99Ms, capacity }: Verdict,
  measuredAt: number,
  { target }: Sizing,
): string {
  const load =
    target.qps === null ? `concurrency ${formatCell(target.concurrency)}` : `${formatCell(target.qps)} a second`;
  const setting = `${subject} over ${formatCell(target.entries)} entries at ${load}`;
  const source =
    basis === 'measured'
      ? basis
      : `extrapolated from ${formatCell(measuredAt)} entries; more --seconds would measure it`;
  const most = `This host does at most ${figure(capacity)} a second`;
  if (p99Ms === null) {
    const hosts = Math.ceil((target.qps ?? 0) / (PLANNED_LOAD * capacity));
    const needed = `At ${100 * PLANNED_LOAD}% load, the rate needs about ${formatCell(hosts)} such hosts (extrapolated).`;
    return `No: ${setting} is too much. ${most} (${source}). ${needed}`;
  }
  const against = `${meets ? 'within' : 'over'} the target of ${formatCell(target.p99Ms)} ms`;
  return `${meets ? 'Yes' : 'No'}: ${setting} has a p99 of ${figure(p99Ms)} ms, ${against} (${source}). ${most}.`;
}

function largestOf({ search: { largest, steps }, target }: Sizing): string {
  const goal = `a p99 of ${formatCell(target.p99Ms)} ms at concurrency ${formatCell(target.concurrency)}`;
  if (largest.entries === 0) return `Search misses ${goal} even with ${formatCell(steps[0]?.entries ?? 0)} entries.`;
  const seen =
    largest.basis === 'measured' ? '' : `; the largest measured to meet it was ${formatCell(largest.measured)}`;
  const limit = largest.limit === 'memory' ? ', where the memory runs out' : '';
  return `Search alone meets ${goal} up to about ${formatCell(largest.entries)} entries in one scope${limit} (${largest.basis}${seen}).`;
}

function hnswOf({ hnsw, search }: Sizing): string {
  if (!hnsw) return 'HNSW was not measured; install the usearch package beside vetocache to compare.';
  const at = `At ${formatCell(hnsw.entries)} entries`;
  if ((hnsw.recall.value ?? 0) < LEAST_RECALL) {
    return `${at}, HNSW found only ${percent(hnsw.recall.value)} of the candidates at its widest setting (measured).`;
  }
  const lead = hnsw.exact.loaded.perSecond / hnsw.hnsw.loaded.perSecond;
  const crossover = hnswCrossover(hnsw, search.steps);
  if (crossover === null) return `${at}, HNSW does ${figure(1 / lead)}× as many searches a second (measured).`;
  const overtakes = `HNSW would lead from about ${formatCell(crossover)} entries or more (extrapolated)`;
  return `${at}, exact search does ${figure(lead)}× as many searches a second as HNSW (measured); ${overtakes}.`;
}

function choiceOf(sizing: Sizing): string {
  const { search, lookup } = sizing;
  if (search.verdict.meets)
    return `Exact search is the right choice: it meets the target and misses nothing. ${hnswOf(sizing)}`;
  if (lookup && lookup.bottleneck !== 'search') {
    return `Search alone misses the target too, but no index would lift the bottleneck. ${hnswOf(sizing)}`;
  }
  const floor = search.closeup.byFloor.find(({ loaded }) => loaded.p99Ms <= sizing.target.p99Ms);
  const helps = floor && search.verdict.basis === 'measured' && sizing.target.qps === null;
  const raise = helps
    ? `With --min-similarity ${floor.minSimilarity} it does (measured), but gives up the hits below that. `
    : '';
  const otherwise = 'Spread the entries over tenants or namespaces, add cores, or search in Postgres.';
  return `Exact search does not meet this target here. ${raise}${otherwise} ${hnswOf(sizing)}`;
}

function memoryOf({ target }: Sizing): string {
  const bytes = formatBytes(indexBytes(target.entries, target.dimensions));
  return `The index takes ${bytes} (calculated), in each of the --workers. Answers and the embedder come on top.`;
}

function switchOf({ search: { largest } }: Sizing): string {
  const store = '--index store, which searches in Postgres with pgvector';
  if (largest.entries === 0) return `Measure ${store}, since search in memory misses the target at any size.`;
  const where = largest.limit === 'memory' ? 'in all' : 'in one scope';
  return `Past about ${formatCell(largest.entries)} entries ${where}, or for short-lived processes, switch to ${store}.`;
}

function warningOf({ host }: Sizing): string[] {
  if (host.otherLoad < NOTICEABLE_LOAD) return [];
  return [`Other work was using ${percent(host.otherLoad)} of this host's CPU. An idle host would do better.`];
}

/** The findings in plain words, the most important first. */
export function answerOf(sizing: Sizing): string[] {
  const { search, lookup } = sizing;
  const opening = lookup
    ? [
        verdictOf('a whole lookup', lookup.verdict, lookup.entries, sizing),
        `The bottleneck is ${STAGE_NAMES[lookup.bottleneck]}. ${REMEDIES[lookup.bottleneck]}`,
      ]
    : [
        verdictOf('search', search.verdict, search.closeup.entries, sizing),
        'That is search alone. Embedding a question usually costs more; --embedder measures the whole lookup.',
      ];
  const fewer = entriesToKeep(sizing) < sizing.target.entries ? ', with as many entries as search can take' : '';
  return [
    ...opening,
    ...warningOf(sizing),
    largestOf(sizing),
    choiceOf(sizing),
    memoryOf(sizing),
    switchOf(sizing),
    `To serve on this host${fewer}:`,
  ];
}
