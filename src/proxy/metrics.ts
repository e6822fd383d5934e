import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Observer } from '../cache/observer.js';
import type { Usage } from '../core/entry.js';
import { REASONS, type Reason } from '../core/reasons.js';
import type { Service } from '../service.js';
import type { OnAnswer } from './upstreams.js';

const SECONDS = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5];
const UPSTREAM_SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300];
/** These start at 0, or Prometheus would miss the first of each. */
const USUAL_OUTCOMES = ['200', '400', '401', '429', '500', '502', '503', '504', '529', 'timeout', 'failed', 'aborted'];
const SERVED: readonly Reason[] = ['exact', 'semantic', 'consensus', 'in_flight'];

export interface Metrics extends Observer {
  readonly registry: Registry;
  readonly lookupSeconds: Histogram;
  readonly upstreamAnswered: OnAnswer;
}

/** A counter whose numbers are kept elsewhere, and read only when somebody scrapes. `read` gives them by label. */
export function mirrorCounter(
  registry: Registry,
  { name, help, label }: { name: string; help: string; label?: string },
  read: () => number | Record<string, number>,
): void {
  new Counter({
    name: `vetocache_${name}_total`,
    help,
    labelNames: label ? [label] : [],
    registers: [registry],
    collect() {
      this.reset();
      const counts = read();
      if (typeof counts === 'number') this.inc(counts);
      else for (const [value, count] of Object.entries(counts)) this.labels(value).inc(count);
    },
  });
}

function addCounters(registry: Registry, { tally: { counts } }: Service): void {
  const byReason = (reasons: readonly Reason[]): Record<string, number> =>
    Object.fromEntries(reasons.map((reason) => [reason, counts.reasons[reason] ?? 0]));
  const byDirection = (usage: Usage): Record<string, number> => ({
    input: usage.inputTokens,
    output: usage.outputTokens,
  });

  mirrorCounter(registry, { name: 'requests', help: 'Requests, by X-Cache result', label: 'result' }, () =>
    Object.fromEntries(Object.entries(counts.requests).map(([status, count]) => [status.toLowerCase(), count])),
  );
  mirrorCounter(registry, { name: 'served', help: 'Requests that needed no call of their own', label: 'reason' }, () =>
    byReason(SERVED),
  );
  mirrorCounter(registry, { name: 'refusals', help: 'Requests not served from the cache', label: 'reason' }, () =>
    byReason(REASONS.filter((reason) => !SERVED.includes(reason))),
  );
  mirrorCounter(registry, { name: 'coalesced', help: 'Requests that shared a call' }, () => counts.requests.COALESCED);
  mirrorCounter(registry, { name: 'upstream_calls', help: 'Requests sent upstream' }, () => counts.upstreamCalls);
  mirrorCounter(registry, { name: 'tokens_spent', help: 'Tokens that upstream reported', label: 'direction' }, () =>
    byDirection(counts.tokensSpent),
  );
  mirrorCounter(registry, { name: 'tokens_saved', help: 'Tokens of the answers reused', label: 'direction' }, () =>
    byDirection(counts.tokensSaved),
  );
}

function addGauges(registry: Registry, service: Service): void {
  // Workers share one store, so their readings are not added up.
  const shared = { registers: [registry], aggregator: 'max' as const };
  new Gauge({
    ...shared,
    name: 'vetocache_entries',
    help: 'Entries stored',
    collect() {
      this.set(service.entries.size);
    },
  });
  new Gauge({
    ...shared,
    name: 'vetocache_degraded',
    help: '1 while the embedder, the verifier or the store is failing',
    collect() {
      this.set(Number(service.health().status === 'degraded'));
    },
  });
}

function addUpstreamMetrics(registry: Registry): OnAnswer {
  const responses = new Counter({
    name: 'vetocache_upstream_responses_total',
    help: 'Calls to upstream, by HTTP status, or timeout, failed or aborted',
    labelNames: ['status'],
    registers: [registry],
  });
  const duration = new Histogram({
    name: 'vetocache_upstream_duration_seconds',
    help: 'Time until upstream began its reply',
    buckets: UPSTREAM_SECONDS,
    registers: [registry],
  });
  for (const status of USUAL_OUTCOMES) responses.inc({ status }, 0);
  return (outcome, seconds) => {
    responses.inc({ status: String(outcome) });
    if (typeof outcome === 'number') duration.observe(seconds);
  };
}

/** Every label comes from a fixed list, never from a request. The metrics are made first, so that they can observe. */
export function createMetrics(): Metrics {
  const registry = new Registry();
  const timing = { buckets: SECONDS, registers: [registry] };
  const stageSeconds = new Histogram({
    ...timing,
    name: 'vetocache_stage_duration_seconds',
    help: 'Time in each stage of a semantic lookup',
    labelNames: ['stage'],
  });
  const lookupSeconds = new Histogram({
    ...timing,
    name: 'vetocache_lookup_duration_seconds',
    help: 'Time taken to decide whether a request can be served',
  });
  return {
    registry,
    lookupSeconds,
    upstreamAnswered: addUpstreamMetrics(registry),
    timed: (stage, milliseconds) => stageSeconds.observe({ stage }, milliseconds / 1000),
  };
}

export function addServiceMetrics({ registry }: Metrics, service: Service): void {
  addCounters(registry, service);
  addGauges(registry, service);
}
