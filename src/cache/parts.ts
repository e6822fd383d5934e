import type { Notify } from '../core/breaker.js';
import type { Candidate } from '../core/entry.js';
import type { Settings } from '../core/options.js';
import type { Entries } from '../entries/entries.js';
import type { KnownWordings } from './known-wordings.js';
import type { Observer } from './observer.js';
import type { Query } from './query.js';
import type { QuestionVectors } from './question-vectors.js';
import type { RequestKinds } from './request-kinds.js';

/** What has been learnt of wrong hits. It is the audit's one power, and can only turn a semantic hit into a miss. */
export interface Blocks {
  /** A candidate that somebody has reported as wrong for this question. */
  reported(query: Query, candidates: readonly Candidate[]): Promise<Candidate | undefined>;
  /** False if the question is in no reported pair, with whatever entry. */
  mayBeReported(query: Query): Promise<boolean>;
  overBudget(namespace: string): boolean;
}

/** All that a `Cache` is made from. */
export interface Parts {
  readonly settings: Settings;
  readonly notify: Notify;
  readonly entries: Entries;
  readonly vectors: QuestionVectors;
  readonly wordings: KnownWordings | undefined;
  readonly kinds: RequestKinds;
  readonly observer: Required<Observer>;
  readonly blocks: Blocks;
}
