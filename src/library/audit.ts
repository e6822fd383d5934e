import type { FeedbackVerdict } from '../audit/decision-log.js';
import type { DecisionFilter, LoggedDecision } from '../audit/decisions.js';
import type { FeedbackEffect } from '../audit/feedback.js';
import type { LabelledPair } from '../audit/labels.js';
import type { Report } from '../audit/report.js';
import type { Service } from '../service.js';

export type { AnswerJudge } from '../core/audit-options.js';
export type { FeedbackVerdict, LabelledPair, LoggedDecision, Report };

/** What auditing adds to the library. Every type that this file exports is public. */
export interface AuditMethods {
  /**
   * Passes a verdict on the decision with this `id`. A semantic hit that was `wrong` is never served for that pair
   * again, and an exact one's entry is deleted. Throws `NOT_FOUND` once the decision has left the log.
   */
  feedback(id: string, verdict: FeedbackVerdict): Promise<FeedbackEffect>;
  /** Traffic, the false-hit rate, savings and latency, of every process that shares the store. */
  report(): Promise<Report>;
  /** The latest first, unless `order` is `oldest`. */
  decisions(filter?: DecisionFilter): Promise<LoggedDecision[]>;
  /** The pairs that feedback and comparisons have labelled, as `calibrate` reads them. */
  labelledPairs(): Promise<LabelledPair[]>;
  /** Lets a namespace that went over its error budget serve semantic hits again. Says whether it had stopped. */
  resume(namespace: string): Promise<boolean>;
}

export function auditMethods({ inspector }: Service): AuditMethods {
  return {
    feedback: async (id, verdict) => (await inspector.feedback({ id, verdict })).effect,
    report: () => inspector.report(),
    decisions: async (filter) => (await inspector.decisions(filter)).decisions,
    labelledPairs: () => inspector.labelledPairs(),
    resume: (namespace) => inspector.resume(namespace),
  };
}
