# Prometheus alert rules. List this file under `rule_files`.
groups:
  - name: vetocache
    rules:
      - alert: VetocacheAbsent
        expr: absent(vetocache_entries)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No vetocache proxy answers scrapes.

      - alert: VetocacheDegraded
        expr: vetocache_degraded > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The store, embedder or verifier of {{ $labels.instance }} is failing. Its /health says which.

      - alert: VetocacheOverErrorBudget
        expr: max by (job) (vetocache_namespaces_over_budget) > 0
        labels: { severity: warning }
        annotations:
          summary: A namespace had too many false hits, and serves exact repeats only. /dashboard names it.

      - alert: VetocacheUpstreamFailing
        expr: >-
          sum by (job) (rate(vetocache_upstream_responses_total{status=~"5..|timeout|failed"}[5m]))
          / sum by (job) (rate(vetocache_upstream_responses_total[5m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of the calls to upstream fail.

      - alert: VetocacheUpstreamRateLimited
        expr: >-
          sum by (job) (rate(vetocache_upstream_responses_total{status="429"}[5m]))
          / sum by (job) (rate(vetocache_upstream_responses_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Upstream answers 429 to over 5% of calls.

      - alert: VetocacheSkippingLookups
        expr: >-
          sum by (job) (rate(vetocache_refusals_total{reason=~"overloaded|internal_error"}[5m]))
          / sum by (job) (rate(vetocache_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of requests go upstream without a full lookup. Check the CPU and standard error.

      - alert: VetocacheSlowLookups
        expr: histogram_quantile(0.99, sum by (job, le) (rate(vetocache_lookup_duration_seconds_bucket[5m]))) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: One lookup in a hundred takes over half a second.

      - alert: VetocacheDroppingLogs
        expr: increase(vetocache_dropped_log_lines_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: Whatever reads the standard output of {{ $labels.instance }} is too slow, and log lines are lost.
