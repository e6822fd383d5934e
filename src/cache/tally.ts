import type { Usage } from '../core/entry.js';
import type { Reason, Status } from '../core/reasons.js';

export interface Counts {
  requests: Record<Status, number>;
  reasons: Partial<Record<Reason, number>>;
  upstreamCalls: number;
  /** As the provider reported them. */
  tokensSpent: Usage;
  /** What the answers served from the cache, or shared in flight, cost when they were made. */
  tokensSaved: Usage;
}

function add(total: Usage, usage: Usage | null | undefined): void {
  total.inputTokens += usage?.inputTokens ?? 0;
  total.outputTokens += usage?.outputTokens ?? 0;
}

/** The counters behind both `stats()` and `/metrics`. */
export class Tally {
  readonly counts: Counts = {
    requests: { HIT: 0, MISS: 0, COALESCED: 0, BYPASS: 0 },
    reasons: {},
    upstreamCalls: 0,
    tokensSpent: { inputTokens: 0, outputTokens: 0 },
    tokensSaved: { inputTokens: 0, outputTokens: 0 },
  };

  decided(status: Status, reason: Reason): void {
    this.counts.requests[status]++;
    this.counts.reasons[reason] = (this.counts.reasons[reason] ?? 0) + 1;
  }

  calledUpstream(): void {
    this.counts.upstreamCalls++;
  }

  spent(usage: Usage | null | undefined): void {
    add(this.counts.tokensSpent, usage);
  }

  saved(usage: Usage | null | undefined): void {
    add(this.counts.tokensSaved, usage);
  }
}
