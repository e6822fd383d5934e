import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Entry } from '../core/entry.js';
import { digest } from '../core/keys.js';
import type { Reason } from '../core/reasons.js';
import type { Answer } from '../core/request.js';
import type { WriteTicket } from '../entries/entries.js';
import { admit, entryFor } from './admission.js';
import type { Call, CallControls, Decision, Hit, NoHit, Resolution, StartCall } from './decision.js';
import { Lookup } from './lookup.js';
import type { Trace } from './observer.js';
import type { Parts } from './parts.js';
import type { Policy } from './policy.js';
import type { Query } from './query.js';
import { isSampled } from './sampling.js';
import { Shadow } from './shadow.js';
import { type SharedTerms, SingleFlight } from './single-flight.js';

const MOST_AWAITED_ANSWERS = 1000;
const LONGEST_WAIT_MS = 600_000;
const SHADOWED = { status: 'MISS', reason: 'shadow' } as const;

type Led<Live> = Hit | (NoHit & Call<Live>);

interface Lead {
  /** Nothing stored could serve the request, so its call does not wait for the embedder. */
  atOnce: boolean;
  /** Missing for a request that shares its call with nobody. */
  shared: SharedTerms | undefined;
}

/** Callers share a call only if the same entry would satisfy them, and they would keep the answer alike. */
function flightKey({ exactKey, rules, request }: Query): string {
  return JSON.stringify([
    exactKey,
    request.tokenLimit,
    request.maxAge,
    Boolean(request.noStore),
    request.tags ?? [],
    rules.profile,
  ]);
}

/** Answers, embeddings, tool decisions and trajectories all go through here. What differs between them is a `Policy`. */
export class Cache {
  readonly #parts: Parts;
  readonly #lookup: Lookup;
  readonly #shadow: Shadow | undefined;
  readonly #flights = new SingleFlight<Led<unknown>>();
  /** By exact key, the hits that were held back from a caller who asks the model itself, and may bring its answer. */
  readonly #awaited = new LRUCache<string, Promise<Trace | undefined>>({
    max: MOST_AWAITED_ANSWERS,
    ttl: LONGEST_WAIT_MS,
  });

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#lookup = new Lookup(parts);
    if (parts.settings.mode === 'shadow') this.#shadow = new Shadow(parts, this.#lookup);
  }

  /** Serves the query from an entry, from an identical call under way, or from a call that it starts and stores. */
  async resolve<Live>(query: Query, policy: Policy, start: StartCall<Live>): Promise<Resolution<Live>> {
    const { settings, entries, observer } = this.#parts;
    const [id, startedAt] = [randomUUID(), performance.now()];
    if (this.#shadow)
      return this.#resolveInShadow(
        this.#shadow,
        { id, query, startedAt, decision: SHADOWED, called: true },
        policy,
        start,
      );
    let decision = await this.#lookup.byHash(query, policy);
    if (decision.status !== 'HIT') {
      // A call from before an invalidation is out of date for whoever asks after it.
      const keyNow = (): string => `${entries.invalidations} ${flightKey(query)}`;
      const hopeless = decision.status === 'MISS' && (await this.#lookup.isHopeless(query, policy));
      // Only a request whose kind is known may join another's call.
      const atOnce = hopeless && !this.#flights.has(keyNow());
      const exact = atOnce ? decision : await this.#lookup.byKind(query, policy, decision);
      const wantsOwnAnswer = exact.status === 'BYPASS' && exact.reason !== 'store_unavailable';
      // Each sample is drawn by itself, or a vote over five of them would count one answer five times.
      const shareable = settings.singleFlight && !wantsOwnAnswer && !isSampled(query.request) && policy.mayShare(query);
      const seat = this.#flights.join(shareable ? keyNow() : undefined, query.ttl, (controls, terms) =>
        this.#lead(query, policy, exact, start, controls, { atOnce, shared: shareable ? terms : undefined }),
      );
      const led = (await seat.result) as Led<Live>;
      if (led.status !== 'HIT') {
        const { live, answer, ...own } = led;
        const missed: NoHit = seat.leader ? own : { status: 'COALESCED', reason: 'in_flight', refused: own.refused };
        this.#report({ id, query, startedAt, decision: missed, called: seat.leader, calledAtOnce: atOnce }, answer);
        return { id, ...missed, live, answer, leave: seat.leave };
      }
      decision = led;
    }
    observer.decided({ id, query, startedAt, decision, askModel: start });
    return { id, ...decision };
  }

  /** With `admit`, the two halves of `resolve`, for a caller that makes the call itself. */
  async lookup(query: Query, policy: Policy): Promise<{ id: string } & Decision> {
    const [id, startedAt] = [randomUUID(), performance.now()];
    const decision: Decision = this.#shadow ? SHADOWED : await this.#lookup.both(query, policy);
    const trace = { id, query, startedAt, decision };
    this.#parts.observer.decided(trace);
    if (this.#shadow) this.#awaited.set(query.exactKey, this.#shadow.rehearse(trace, policy));
    else if (decision.status !== 'HIT' && decision.withheld) this.#awaited.set(query.exactKey, Promise.resolve(trace));
    return { id, ...decision };
  }

  /** A lookup that no observer hears of, for a caller that makes one decision out of several, or of part of an entry. */
  find(query: Query, policy: Policy): Promise<Decision> {
    return this.#lookup.both(query, policy);
  }

  /** Returns the entry, if the answer was stored. Take the ticket from `entries.beginWrite()` before asking the model. */
  async admit(query: Query, policy: Policy, answer: Answer, ticket: WriteTicket): Promise<Entry | undefined> {
    const awaited = this.#awaited.get(query.exactKey);
    this.#awaited.delete(query.exactKey);
    const trace = awaited && (await awaited);
    if (trace) this.#parts.observer.answered(trace, answer);
    // Serving would not have asked the model, so shadow mode stores nothing either.
    return trace?.decision.status === 'HIT' ? undefined : this.#store(query, policy, answer, ticket);
  }

  /** The reason that `asked` would get from a cache that held only the answer to `stored`. Nothing is stored. */
  async explain(stored: Query, asked: Query, policy: Policy, similarity: number): Promise<Reason> {
    const entry = await entryFor(this.#parts, stored, policy, { payload: '""', storable: true });
    await this.#parts.kinds.classify(asked);
    const bypass = policy.bypass(stored) ?? policy.bypass(asked);
    if (bypass || !entry) return bypass ?? 'cold';
    if (entry.exactKey === asked.exactKey) return 'exact';
    // The gate is asked even about a distant pair, since its reason says more than `cold` does.
    const selection = await this.#lookup.select(asked, policy, async () => ({
      candidates: [{ entry, similarity }],
      complete: true,
    }));
    if (!selection.serve) return selection.reason;
    return similarity >= policy.minSimilarity(asked) ? 'semantic' : 'cold';
  }

  /** Waits for what shadow mode still has to look up and store, for `limitMs` at the most. */
  async settle(limitMs: number): Promise<void> {
    await this.#shadow?.background.settle(limitMs);
  }

  #resolveInShadow<Live>(shadow: Shadow, trace: Trace, policy: Policy, start: StartCall<Live>): Resolution<Live> {
    const abort = new AbortController();
    const { live, answer } = start({ signal: abort.signal, closeToJoiners() {} });
    this.#report(trace, answer);
    shadow.follow(trace, policy, answer);
    return { id: trace.id, ...SHADOWED, live, answer, leave: () => abort.abort() };
  }

  /** The part of `resolve` that is done once for all who ask at the same time. */
  async #lead<Live>(
    query: Query,
    policy: Policy,
    exact: NoHit,
    start: StartCall<Live>,
    controls: CallControls,
    { atOnce, shared }: Lead,
  ): Promise<Led<Live>> {
    const { entries } = this.#parts;
    let release: (() => void) | undefined;
    const land = (): void => {
      controls.closeToJoiners();
      release?.();
    };
    try {
      const decision = exact.status === 'MISS' && !atOnce ? await this.#lookup.similar(query, policy, exact) : exact;
      if (decision.status === 'HIT') {
        land();
        return decision;
      }
      const leased = shared && decision.status === 'MISS' && !query.request.noStore;
      if (leased) release = await entries.leases.takeTurn(digest(flightKey(query)), controls.signal);
      const refresh = decision.reason === 'no_cache' || decision.reason === 'regenerate';
      const ticket = decision.status === 'MISS' || refresh ? await entries.beginWrite() : entries.beginWriteAtOnce();
      // Another process may have answered while this one looked, or waited.
      const late = leased && (await this.#lookup.stored(query, policy));
      if (late && late.status === 'HIT') {
        land();
        const id = await entries.shorten(late.entry, shared.ttl);
        return { ...late, entry: { ...late.entry, id } };
      }
      const replacing = await entries.idOf(query.exactKey);
      const naming = atOnce ? this.#lookup.besideCall(query, policy, decision) : undefined;
      const handedOver = naming && Promise.allSettled([naming]).then(() => nextTurn());
      const call = start({ ...controls, handedOver });
      const answer = call.answer.then(async (made) => {
        // Whoever joined after this could no longer shorten the entry's life.
        controls.closeToJoiners();
        // A slow answer must not undo a refresh that overtook it.
        const overtaken = ((await entries.idOf(query.exactKey)) ?? replacing) !== replacing;
        if (!overtaken || refresh) await this.#store(query, policy, made, ticket, shared?.ttl);
        return made;
      });
      const fetching = { live: call.live, answer: answer.finally(land) };
      if (!naming) return { ...decision, ...fetching };
      // The call may fail before its caller has been handed it.
      void Promise.allSettled([fetching.live, fetching.answer]);
      const named = await naming;
      if (named.status === 'BYPASS') release?.();
      return { ...named, ...fetching };
    } catch (error) {
      land();
      throw error;
    }
  }

  #store(query: Query, policy: Policy, answer: Answer, ticket: WriteTicket, ttl?: number): Promise<Entry | undefined> {
    this.#lookup.regenerations.answered(query);
    return admit(this.#parts, query, policy, answer, ticket, ttl).catch((error) => void this.#lookup.failOpen(error));
  }

  #report(trace: Trace, answer: Promise<Answer>): void {
    const { observer } = this.#parts;
    observer.decided(trace);
    answer.then(
      (made) => observer.answered(trace, made),
      () => observer.answered(trace, undefined),
    );
  }
}
