import { Gauge, type Registry } from 'prom-client';
import type { Journal } from '../../audit/journal.js';
import { mirrorCounter } from '../metrics.js';

export function addAuditMetrics(registry: Registry, journal: Journal): void {
  const { wouldBe, comparisons, verdicts, budget } = journal;
  const { totals } = journal.savings;
  const counter = (name: string, help: string, read: () => number | Record<string, number>, label?: string): void =>
    mirrorCounter(registry, { name, help, label }, read);

  const decided = (): Record<string, number> => ({ exact: 0, semantic: 0, consensus: 0, ...wouldBe.counts.reasons });
  counter('shadow_decisions', 'What serving would have decided', decided, 'reason');
  counter(
    'semantic_comparisons',
    'Semantic hits set beside a fresh answer',
    () => comparisons.found.semantic,
    'agreement',
  );
  counter('exact_comparisons', 'Exact hits set beside a fresh answer', () => comparisons.found.exact, 'agreement');
  counter('skipped_comparisons', 'Comparisons given up', () => comparisons.skipped);
  counter('audit_calls', 'Hits also sent upstream', () => totals.auditCalls);
  counter('judge_calls', 'Comparisons taken to the judge', () => totals.judgeCalls);
  counter('audit_tokens', 'Tokens spent on audits and the judge', () => totals.tokensSpent);
  counter('saved_dollars', 'What the answers reused had cost; in shadow mode, would be', () => totals.dollarsSaved);
  counter('unpriced_hits', 'Reused answers that are left out of the dollars', () => totals.hitsUnpriced);
  counter('overhead_dollars', 'Spent on audits, the judge and the embedder', () => totals.dollarsSpent);
  counter('feedback', 'Verdicts received', () => verdicts, 'verdict');
  counter('error_budget_trips', 'Times that a namespace fell back to exact hits', () => budget.trips);
  new Gauge({
    name: 'vetocache_namespaces_over_budget',
    help: 'Namespaces that serve exact hits only',
    registers: [registry],
    aggregator: 'max',
    collect() {
      this.set(budget.namespaces().filter(([namespace]) => budget.exceeded(namespace)).length);
    },
  });
}
