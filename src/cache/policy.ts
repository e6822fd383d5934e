import type { Candidate, Entry, EntryKind } from '../core/entry.js';
import type { Reason } from '../core/reasons.js';
import type { Answer, ToolCall } from '../core/request.js';
import type { Query } from './query.js';

/** On a refusal, `candidate` is the one that the reason is about. */
export type Selection =
  { serve: true; candidate: Candidate; reason?: 'consensus' } | { serve: false; reason: Reason; candidate?: Candidate };

/** The candidates of a search that missed none. Nothing, if the scope cannot be searched like that. */
export type Voters = () => Promise<readonly Candidate[] | undefined>;

/** The terms on which an answer is stored. */
export interface Terms {
  kind: EntryKind;
  ttl: number;
  exactOnly: boolean;
  /** What to store, where that is not the answer's own payload. */
  payload?: string;
}

/** A stored entry as it is served: its payload is the model's response. */
export interface Served {
  entry: Entry;
  /** The calls that the response makes, where it is a decision. */
  toolCalls?: readonly ToolCall[];
}

/** What differs between answers, embeddings, tool decisions and trajectories. `Cache` does the rest. */
export interface Policy {
  /** Whether the prompt is a request in words, whose kind the rules below may read from the query. */
  readonly readsQuestion?: boolean;
  /** How many candidates `select` takes, where that is not the usual ten. */
  readonly candidates?: number;
  /** Whether `select` always counts votes, and so must be given every one of the nearest entries. */
  readonly votes?: boolean;
  /** The cosine under which an entry is no candidate. */
  minSimilarity(query: Query): number;
  /** Where candidates are sought, where that is not in the query's own scopes. */
  scope?(query: Query): string | undefined;
  /** Undoes what `terms` did to the payload. */
  unpack?(entry: Entry): Served;
  /** Where `select` serves any text of the same normal form to this query: that form. */
  normalForm?(query: Query, text: string): string | undefined;
  /** Why the request must not touch the cache at all. */
  bypass(query: Query): Reason | undefined;
  /** Whether one model call may answer several identical requests. */
  mayShare(query: Query): boolean;
  /** Why only an exact repeat may serve the request. */
  exactOnly(query: Query): Reason | undefined;
  /** Why an entry may not serve the request, however alike their texts are. */
  objection(query: Query, entry: Entry): Reason | undefined;
  /** Takes at least one candidate: in scope, fresh enough, best first. If some may be missing, it gets `voters` too. */
  select(query: Query, candidates: readonly Candidate[], voters?: Voters): Promise<Selection>;
  /** Hears the model's answer to a request, whether or not that is stored. */
  answered?(query: Query, answer: Answer): void;
  /** Nothing, if the answer must not be stored. */
  terms(query: Query, answer: Answer): Terms | undefined;
}
