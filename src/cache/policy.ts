import type { Entry, EntryKind } from '../core/entry.js';
import type { Reason } from '../core/reasons.js';
import type { Answer } from '../core/request.js';
import type { Candidate } from './entries.js';
import type { Query } from './query.js';

/** On a refusal, `candidate` is the one that the reason is about. */
export type Selection = { serve: true; candidate: Candidate } | { serve: false; reason: Reason; candidate?: Candidate };

/** The terms on which an answer is stored. */
export interface Terms {
  kind: EntryKind;
  ttl: number;
  exactOnly: boolean;
}

/** What differs between answers, tool decisions and trajectories. The pipeline does the rest. */
export interface Policy {
  readonly minSimilarity: number;
  /** Why the request must not touch the cache at all. */
  bypass(query: Query): Reason | undefined;
  /** Whether one model call may answer several identical requests. */
  mayShare(query: Query): boolean;
  /** Why only an exact repeat may serve the request. */
  exactOnly(query: Query): Reason | undefined;
  /** Why an entry may not serve the request, however alike their texts are. */
  objection(query: Query, entry: Entry): Reason | undefined;
  /** Takes at least one candidate: in scope, fresh enough, best first. */
  select(query: Query, candidates: readonly Candidate[]): Promise<Selection>;
  /** Nothing, if the answer must not be stored. */
  terms(query: Query, answer: Answer): Terms | undefined;
}
