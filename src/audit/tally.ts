import type { Observer, Trace } from '../cache/observer.js';
import type { Usage } from '../core/entry.js';
import type { Reason, Status } from '../core/reasons.js';
import type { Answer } from '../core/request.js';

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

/** The counters behind both `stats()` and `/metrics`. What never reaches `Cache` is counted by a direct call. */
export class Tally implements Observer {
  readonly counts: Counts = {
    requests: { HIT: 0, MISS: 0, COALESCED: 0, BYPASS: 0 },
    reasons: {},
    upstreamCalls: 0,
    tokensSpent: { inputTokens: 0, outputTokens: 0 },
    tokensSaved: { inputTokens: 0, outputTokens: 0 },
  };

  decided({ decision, called, hypothetical }: Trace): void {
    if (hypothetical) return;
    this.count(decision.status, decision.reason);
    if (called) this.calledUpstream();
    if (decision.status === 'HIT') this.saved(decision.entry.usage);
  }

  answered({ decision, called }: Trace, answer: Answer | undefined): void {
    if (called) this.spent(answer?.usage);
    else if (decision.status === 'COALESCED') this.saved(answer?.usage);
  }

  count(status: Status, reason: Reason): void {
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
