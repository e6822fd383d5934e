import type { ConsensusScope } from '../core/consensus.js';
import type { Settings } from '../core/options.js';
import { addUp } from './add-up.js';
import type { Findings } from './budget.js';
import type { Journal } from './journal.js';
import { type Histogram, type Latency, latencyOf, type Timed } from './latency.js';
import { type MeasuredRate, measuredRate } from './rate.js';
import { type ReportedSavings, reportedSavings, type Savings } from './savings.js';
import { byCost, nameOf, type ScopeSplit } from './scope-splits.js';
import type { Counts } from './tally.js';
import { overTime, recent, type Steps, type Traffic, type TrafficOverTime, trafficOf } from './timeline.js';

/** What the processes that share a store have seen: those that run, and those that ended in the last 30 days. */
export interface Report {
  mode: Settings['mode'];
  /** In epoch milliseconds. */
  since: number;
  /** How many running ones answered, and how many did not. Those count as they were when they last saved. */
  processes: { reporting: number; silent: number };
  traffic: Traffic;
  /** How much of `traffic` and of `savings.dollarsSaved` is from shadow mode, and so was not really served or saved. */
  shadow: { requests: number; dollarsSaved: number };
  overTime: TrafficOverTime[];
  reasons: Counts['reasons'];
  /** Per semantic or consensus hit served, or in shadow mode would-be. Those that a fallback withheld count in `namespaces` only. */
  falseHits: MeasuredRate;
  /** The same, scaled by the share of requests that are such hits. */
  falseHitsPerRequest: Pick<MeasuredRate, 'value' | 'low' | 'high'>;
  /** How often the model disagreed with its own answer to the very same request. */
  noiseFloor: MeasuredRate;
  /** Comparisons that were given up, mostly because the fresh answer failed or was cut off. */
  skipped: number;
  errorBudget: number | null;
  namespaces: { namespace: string; falseHits: MeasuredRate; noiseFloor: MeasuredRate; overBudget: boolean }[];
  savings: ReportedSavings;
  latency: Record<Timed, Latency>;
  scopeSplits: ScopeSplit[];
  /** The scopes in which different questions get the same answer, the busiest first. */
  consensus: ConsensusScope[];
}

/** One process's share of a report, as plain data. It is a stored format too. */
export interface Snapshot {
  id: string;
  since: number;
  sums: {
    counts: Counts;
    steps: Steps;
    findings: Findings;
    skipped: number;
    savings: Savings;
    timings: Timings;
    shadow: Report['shadow'];
  };
  namespaces: [string, Findings][];
  unpricedModels: string[];
  splits: ScopeSplit[];
}

type Timings = Record<Timed, Histogram>;

export function snapshotOf(journal: Journal): Snapshot {
  const { timeline, budget, comparisons, savings, timings } = journal;
  const [counts, steps] = [journal.counts(), timeline.steps()];
  const shadow = { requests: journal.shadowed, dollarsSaved: journal.shadowed > 0 ? savings.totals.dollarsSaved : 0 };
  return structuredClone({
    id: journal.id,
    since: journal.startedAt,
    sums: {
      counts,
      steps,
      findings: budget.total,
      skipped: comparisons.skipped,
      savings: savings.totals,
      timings,
      shadow,
    },
    namespaces: budget.namespaces(),
    unpricedModels: [...savings.unpricedModels],
    splits: journal.splits.list(),
  });
}

function merged<Value>(named: [string, Value][], merge: (a: Value, b: Value) => Value): Map<string, Value> {
  const byName = new Map<string, Value>();
  for (const [name, value] of named)
    byName.set(name, byName.has(name) ? merge(byName.get(name) as Value, value) : value);
  return byName;
}

function splitsOf(snapshots: readonly Snapshot[]): ScopeSplit[] {
  const named = snapshots.flatMap(({ splits }) => splits.map((split): [string, ScopeSplit] => [nameOf(split), split]));
  const splits = merged(named, (a, b) => ({
    ...(a.examples ? a : b),
    misses: a.misses + b.misses,
    repeats: a.repeats + b.repeats,
  }));
  return [...splits.values()].sort(byCost);
}

/** Several processes' shares as one. */
export function combined(snapshots: readonly Snapshot[]): Omit<Snapshot, 'id'> {
  const sums = snapshots.map((snapshot) => snapshot.sums).reduce(addUp);
  const namespaces = snapshots.flatMap((snapshot) => snapshot.namespaces);
  return {
    since: Math.min(...snapshots.map(({ since }) => since)),
    sums: { ...sums, steps: recent(sums.steps) },
    namespaces: [...merged(namespaces, addUp)],
    // A replica of release 0.1.0 names none.
    unpricedModels: [...new Set(snapshots.flatMap(({ unpricedModels = [] }) => unpricedModels))],
    splits: splitsOf(snapshots),
  };
}

export function reportOf(
  { parts, budget }: Journal,
  snapshots: readonly Snapshot[],
  processes: Report['processes'],
): Omit<Report, 'consensus'> {
  const all = combined(snapshots);
  const { counts, steps, findings, skipped, savings, timings, shadow } = all.sums;
  const traffic = trafficOf(counts);
  const semanticShare =
    (traffic.semantic + traffic.consensus) / (Object.values(traffic).reduce((sum, part) => sum + part) || 1);
  const falseHits = measuredRate(findings.semantic);
  const namespaces = all.namespaces.map(([namespace, { semantic, exact }]) => ({
    namespace,
    falseHits: measuredRate(semantic),
    noiseFloor: measuredRate(exact),
    overBudget: budget.exceeded(namespace),
  }));
  return {
    mode: parts.settings.mode,
    since: all.since,
    processes,
    traffic,
    shadow,
    overTime: overTime(steps),
    reasons: Object.fromEntries(Object.entries(counts.reasons).filter(([, count]) => count > 0)),
    falseHits,
    falseHitsPerRequest: {
      value: falseHits.value && falseHits.value * semanticShare,
      low: falseHits.low * semanticShare,
      high: falseHits.high * semanticShare,
    },
    noiseFloor: measuredRate(findings.exact),
    skipped,
    errorBudget: parts.settings.audit.errorBudget ?? null,
    namespaces: namespaces.sort((a, b) => Number(b.overBudget) - Number(a.overBudget) || b.falseHits.n - a.falseHits.n),
    savings: reportedSavings(savings, all.unpricedModels),
    latency: {
      exact: latencyOf(timings.exact),
      semantic: latencyOf(timings.semantic),
      miss: latencyOf(timings.miss),
      model: latencyOf(timings.model),
    },
    scopeSplits: all.splits,
  };
}
