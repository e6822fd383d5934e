import type { CallControls } from './decision.js';

/** What the members of a flight settle between them. */
export interface SharedTerms {
  /** The shortest life, in seconds, that any of them wants for the answer. */
  ttl: number;
}

interface Flight<Result> {
  result: Promise<Result>;
  terms: SharedTerms;
  abort: AbortController;
  members: number;
}

export interface Member<Result> {
  leader: boolean;
  result: Promise<Result>;
  /** Says that this member no longer wants the result. */
  leave(): void;
}

/** Does a piece of work once for all who ask for it at the same time. It is aborted only when the last of them leaves. */
export class SingleFlight<Result> {
  readonly #flights = new Map<string, Flight<Result>>();

  has(key: string): boolean {
    return this.#flights.has(key);
  }

  /**
   * Joins the flight under `key`, or starts it, in one synchronous step. Without a key nobody else can join. A flight
   * that rejects is closed to joiners; otherwise `start` must close it.
   */
  join(
    key: string | undefined,
    ttl: number,
    start: (controls: CallControls, terms: SharedTerms) => Promise<Result>,
  ): Member<Result> {
    const joined = key === undefined ? undefined : this.#flights.get(key);
    const { abort = new AbortController(), terms = { ttl } } = joined ?? {};
    const closeToJoiners = (): void => {
      if (key !== undefined && this.#flights.get(key)?.abort === abort) this.#flights.delete(key);
    };
    const begin = (): Promise<Result> => start({ signal: abort.signal, closeToJoiners }, terms);
    const flight = joined ?? { abort, terms, members: 0, result: Promise.resolve().then(begin) };
    if (!joined) flight.result.catch(closeToJoiners);
    if (!joined && key !== undefined) this.#flights.set(key, flight);

    terms.ttl = Math.min(terms.ttl, ttl);
    flight.members++;
    let left = false;
    const leave = (): void => {
      if (left) return;
      left = true;
      const empty = --flight.members === 0;
      // A leader may have left because the call is stuck, and its retry must not join that same call.
      if (empty || !joined) closeToJoiners();
      if (empty) abort.abort();
    };
    return { leader: !joined, result: flight.result, leave };
  }
}
