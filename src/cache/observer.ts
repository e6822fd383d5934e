import type { Answer } from '../core/request.js';
import type { Decision, StartCall } from './decision.js';
import type { Query } from './query.js';

/** One request and what was decided for it. */
export interface Trace {
  readonly id: string;
  readonly query: Query;
  /** On the clock of `performance.now()`. */
  readonly startedAt: number;
  readonly decision: Decision;
  /** Whether the cache has called the model for this request. */
  readonly called?: boolean;
  /** The call began with the request, and did not wait for the decision. */
  readonly calledAtOnce?: boolean;
  /** Shadow mode worked this decision out on the side, and nobody acted on it. */
  readonly hypothetical?: { arrivedAt: number };
  /** On a hit, the way to ask the model all the same. */
  readonly askModel?: StartCall<unknown>;
}

export type Stage = 'embed' | 'search' | 'gate';

/** Hears what the cache does, and has no say in it. Counters, metrics, the decision log and audits are observers. */
export interface Observer {
  decided?(trace: Trace): void;
  /** The model's answer to a request that was not served from the cache. `answer` is missing if the call failed. */
  answered?(trace: Trace, answer: Answer | undefined): void;
  timed?(stage: Stage, milliseconds: number, query: Query): void;
}

export function allOf(observers: readonly Observer[]): Required<Observer> {
  return {
    decided(trace) {
      for (const observer of observers) observer.decided?.(trace);
    },
    answered(trace, answer) {
      for (const observer of observers) observer.answered?.(trace, answer);
    },
    timed(stage, milliseconds, query) {
      for (const observer of observers) observer.timed?.(stage, milliseconds, query);
    },
  };
}
