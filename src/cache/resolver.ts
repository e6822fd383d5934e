import { randomUUID } from 'node:crypto';
import type { Entry } from '../core/entry.js';
import type { Settings } from '../core/options.js';
import type { Reason } from '../core/reasons.js';
import type { Answer } from '../core/request.js';
import type { Candidate, Entries } from './entries.js';
import { Flights, type Shared } from './flights.js';
import { takeTurn } from './lease.js';
import type { Admission, Decision, Hit, NoHit, Pipeline } from './pipeline.js';
import type { Policy } from './policy.js';
import { digest, type Query } from './query.js';
import { isSampled } from './sampling.js';
import type { Tally } from './tally.js';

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
}

export type StartCall<Live> = (controls: CallControls) => Call<Live>;

export interface Fetching<Live> extends Call<Live> {
  status: 'MISS' | 'COALESCED' | 'BYPASS';
  reason: Reason;
  refused?: Candidate | undefined;
  withheld?: Hit | undefined;
  /** Settles only after admission, so whoever has awaited it will find the answer in the cache. */
  answer: Promise<Answer>;
  /** Gives up on the answer. The call is aborted if nobody else waits for it. */
  leave(): void;
}

/** `id` names this decision. */
export type Resolution<Live> = { id: string } & (Hit | Fetching<Live>);

export interface Resolves {
  /** Serves the query from the cache, from an identical call under way, or from a call that it starts and admits. */
  resolve<Live>(query: Query, policy: Policy, start: StartCall<Live>): Promise<Resolution<Live>>;
  /** With `admit`, the two halves of `resolve`, for a caller that makes the call itself. */
  lookup(query: Query, policy: Policy): Promise<{ id: string } & Decision>;
  /** Returns the entry, if the answer was stored. */
  admit(query: Query, policy: Policy, answer: Answer, admission: Admission): Promise<Entry | undefined>;
}

type Outcome<Live> = Hit | (NoHit & Call<Live>);

/** Callers share a flight only if the same entry would satisfy them, and they would keep the answer alike. */
function flightKey({ exactKey, request }: Query): string {
  return JSON.stringify([exactKey, request.tokenLimit, request.maxAge, Boolean(request.noStore), request.tags ?? []]);
}

/** Each sample must be drawn by itself, or a vote over five of them would count one answer five times. */
function mayShare(query: Query, policy: Policy, exact: NoHit): boolean {
  const wantsOwn = exact.status === 'BYPASS' && exact.reason !== 'store_unavailable';
  return !wantsOwn && !isSampled(query.request) && policy.mayShare(query);
}

/** The pipeline with the model call in its middle, made once however many ask at the same time. */
export class Resolver implements Resolves {
  readonly #pipeline: Pipeline;
  readonly #entries: Entries;
  readonly #tally: Tally;
  readonly #settings: Pick<Settings, 'singleFlight' | 'ttl'>;
  readonly #flights = new Flights<Outcome<unknown>>();
  readonly #leased = new Set<string>();

  constructor(pipeline: Pipeline, entries: Entries, tally: Tally, settings: Pick<Settings, 'singleFlight' | 'ttl'>) {
    this.#pipeline = pipeline;
    this.#entries = entries;
    this.#tally = tally;
    this.#settings = settings;
  }

  async resolve<Live>(query: Query, policy: Policy, start: StartCall<Live>): Promise<Resolution<Live>> {
    const exact = await this.#pipeline.lookupExact(query, policy);
    if (exact.status === 'HIT') return this.#served(exact);

    const shareable = this.#settings.singleFlight && mayShare(query, policy, exact);
    // A call from before an invalidation is out of date for whoever asks after it.
    const key = shareable ? `${this.#entries.epoch} ${flightKey(query)}` : undefined;
    const seat = this.#flights.board(key, async (signal, closeToJoiners, shared) => {
      const outcome = await this.#lead(query, policy, exact, start, { signal, closeToJoiners }, shareable && shared);
      if (outcome.status === 'HIT') closeToJoiners();
      return outcome;
    });
    seat.shared.ttl = Math.min(seat.shared.ttl ?? Infinity, query.request.ttl ?? this.#settings.ttl);
    const outcome = (await seat.result) as Outcome<Live>;
    if (outcome.status === 'HIT') return this.#served(outcome);

    const { live, answer, refused } = outcome;
    const withheld = seat.leader ? outcome.withheld : undefined;
    const { status, reason } = seat.leader ? outcome : ({ status: 'COALESCED', reason: 'in_flight' } as const);
    this.#tally.decided(status, reason);
    answer.then(
      ({ usage }) => (seat.leader ? this.#tally.spent(usage) : this.#tally.saved(usage)),
      () => {},
    );
    return { id: randomUUID(), status, reason, refused, withheld, live, answer, leave: seat.leave };
  }

  async lookup(query: Query, policy: Policy): Promise<{ id: string } & Decision> {
    const decision = await this.#pipeline.lookup(query, policy);
    this.#tally.decided(decision.status, decision.reason);
    return { id: randomUUID(), ...decision };
  }

  admit(query: Query, policy: Policy, answer: Answer, admission: Admission): Promise<Entry | undefined> {
    return this.#pipeline.admit(query, policy, answer, admission);
  }

  async #lead<Live>(
    query: Query,
    policy: Policy,
    exact: NoHit,
    start: StartCall<Live>,
    controls: CallControls,
    shared: Shared | false,
  ): Promise<Outcome<Live>> {
    const decision = exact.status === 'MISS' ? await this.#pipeline.lookupSimilar(query, policy, exact) : exact;
    if (decision.status === 'HIT') return decision;

    const leased = shared && decision.status === 'MISS' && !query.request.noStore;
    const release = leased ? await this.#takeTurn(digest(flightKey(query)), controls.signal) : undefined;
    const land = (): void => {
      controls.closeToJoiners();
      release?.();
    };
    try {
      if (leased) {
        // Another process may have answered while this one looked, or waited.
        await this.#entries.follower.catchUp();
        const late = await this.#pipeline.findExact(query, policy).catch(() => undefined);
        if (late?.status === 'HIT') {
          land();
          // This request waited for that call, so it has a say in how long the answer is kept.
          return this.#pipeline.shorten(late, shared.ttl);
        }
      }
      const { epoch } = this.#entries;
      const replacing = this.#entries.catalog.idOf(query.exactKey);
      this.#tally.calledUpstream();
      const call = start(controls);
      const answer = call.answer.then(async (made) => {
        // A slow answer must not undo a refresh that overtook it.
        const overtaken = (this.#entries.catalog.idOf(query.exactKey) ?? replacing) !== replacing;
        const refresh = query.request.noCache || decision.reason === 'regenerate';
        // Whoever joined after this could no longer shorten the entry's life.
        controls.closeToJoiners();
        if (!overtaken || refresh) await this.#pipeline.admit(query, policy, made, { epoch, ...shared });
        return made;
      });
      return { ...decision, live: call.live, answer: answer.finally(land) };
    } catch (error) {
      land();
      throw error;
    }
  }

  /** A flight that this process could not join is no reason to wait, so its own lease is not waited for. */
  async #takeTurn(key: string, signal: AbortSignal): Promise<(() => void) | undefined> {
    if (this.#leased.has(key)) return undefined;
    const release = await takeTurn(this.#entries.store, key, signal);
    this.#leased.add(key);
    return () => {
      this.#leased.delete(key);
      release();
    };
  }

  #served(hit: Hit): Resolution<never> {
    this.#tally.decided(hit.status, hit.reason);
    this.#tally.saved(hit.entry.usage);
    return { id: randomUUID(), ...hit };
  }
}
