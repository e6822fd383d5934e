/** What the members of a flight settle between them. */
export interface Shared {
  /** The shortest life, in seconds, that any of them wants for the answer. */
  ttl?: number;
}

interface Flight<Result> {
  shared: Shared;
  result: Promise<Result>;
  abort: AbortController;
  members: number;
}

export interface Seat<Result> {
  leader: boolean;
  shared: Shared;
  result: Promise<Result>;
  /** Says that this member no longer wants the result. */
  leave(): void;
}

/**
 * Work under way, by key. A flight belongs to the registry and not to its leader: it is aborted only when its last
 * member leaves.
 */
export class Flights<Result> {
  readonly #flights = new Map<string, Flight<Result>>();

  /**
   * Joins the flight under `key`, or starts it, in one synchronous step. Without a key it flies alone. `start` calls
   * `close` when nobody more may join; a flight that rejects is closed for it.
   */
  board(
    key: string | undefined,
    start: (signal: AbortSignal, close: () => void, shared: Shared) => Promise<Result>,
  ): Seat<Result> {
    const joined = key === undefined ? undefined : this.#flights.get(key);
    const abort = joined?.abort ?? new AbortController();
    const close = (): void => {
      if (key !== undefined && this.#flights.get(key)?.abort === abort) this.#flights.delete(key);
    };
    const shared = joined?.shared ?? {};
    const flight = joined ?? {
      abort,
      shared,
      members: 0,
      result: Promise.resolve().then(() => start(abort.signal, close, shared)),
    };
    if (!joined) flight.result.catch(close);
    if (!joined && key !== undefined) this.#flights.set(key, flight);

    flight.members++;
    let seated = true;
    const leave = (): void => {
      if (!seated) return;
      seated = false;
      const empty = --flight.members === 0;
      // A leader may have left because the call is stuck, and its retry must not join that same call.
      if (empty || !joined) close();
      if (empty) abort.abort();
    };
    return { leader: !joined, shared, result: flight.result, leave };
  }
}
