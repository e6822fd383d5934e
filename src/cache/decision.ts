import type { Candidate } from '../core/entry.js';
import type { Reason } from '../core/reasons.js';
import type { Answer } from '../core/request.js';
import type { Served } from './policy.js';

export interface Hit extends Served {
  status: 'HIT';
  reason: 'exact' | 'semantic' | 'consensus';
  similarity: number;
}

export interface NoHit {
  status: 'MISS' | 'COALESCED' | 'BYPASS';
  reason: Reason;
  /** The candidate that the reason is about. */
  refused?: Candidate | undefined;
  /** What would have been served, had the namespace been within its error budget. */
  withheld?: Hit | undefined;
}

/** What the cache does with a request, and why. */
export type Decision = Hit | NoHit;

/** A model call under way. */
export interface Call<Live> {
  /** What every caller that shares the call can watch meanwhile, such as its stream. */
  live: Live;
  answer: Promise<Answer>;
}

export interface CallControls {
  /** Aborted when nobody wants the answer any more. */
  signal: AbortSignal;
  /** Turns later callers away, for example once the start of a stream is no longer held. */
  closeToJoiners(): void;
  /** Where the call begins before its caller can read it: resolves once the caller can. */
  handedOver?: Promise<unknown> | undefined;
}

export type StartCall<Live> = (controls: CallControls) => Call<Live>;

/** A request that waits for the model. Outside shadow mode, `answer` settles only once it has been stored. */
export interface Fetching<Live> extends NoHit, Call<Live> {
  /** Gives up on the answer. The call is aborted if nobody else waits for it. */
  leave(): void;
}

/** `id` names the decision, for feedback. */
export type Resolution<Live> = { id: string } & (Hit | Fetching<Live>);
