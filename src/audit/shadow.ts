import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Admission, Decision, Hit } from '../cache/pipeline.js';
import type { Policy } from '../cache/policy.js';
import type { Query } from '../cache/query.js';
import type { Resolution, Resolves, StartCall } from '../cache/resolver.js';
import { isSampled } from '../cache/sampling.js';
import type { Entry } from '../core/entry.js';
import { type Answer, NO_ANSWER } from '../core/request.js';
import { awaitingAnswers } from './awaiting.js';
import type { Row } from './decision-log.js';
import type { Journal } from './journal.js';
import { addTiming } from './latency.js';

const SHADOWED = { status: 'MISS', reason: 'shadow' } as const;

/** What serving would have done with a request. */
type Rehearsal = { row: Row; hit: Hit } | { hit?: undefined };

/** Sends every request to the model at once, and works out on the side what serving it would have given. */
export class Shadow implements Resolves {
  readonly #journal: Journal;
  /** By exact key, the calls that an identical request would have shared. Each ends once its answer is stored. */
  readonly #leaders = new Map<string, Promise<unknown>>();
  readonly #rehearsals = awaitingAnswers<Promise<Rehearsal>>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  async resolve<Live>(query: Query, policy: Policy, start: StartCall<Live>): Promise<Resolution<Live>> {
    const { engine, timings, background } = this.#journal;
    const [id, calledAt, abort] = [randomUUID(), performance.now(), new AbortController()];
    this.#count();
    engine.tally.calledUpstream();
    const { live, answer } = start({ signal: abort.signal, closeToJoiners() {} });
    const outcome = answer.then(
      (made) => {
        engine.tally.spent(made.usage);
        addTiming(timings.model, calledAt);
        return made;
      },
      () => NO_ANSWER,
    );
    background.run(this.#follow(id, query, policy, outcome));
    return { id, ...SHADOWED, live, answer, leave: () => abort.abort() };
  }

  async lookup(query: Query, policy: Policy): Promise<{ id: string } & Decision> {
    const id = randomUUID();
    this.#count();
    const rehearsal = this.#rehearse(id, query, policy);
    this.#rehearsals.set(query.exactKey, rehearsal);
    this.#journal.background.run(rehearsal);
    return { id, ...SHADOWED };
  }

  /** Without a lookup before it, this only fills the cache. */
  async admit(query: Query, policy: Policy, answer: Answer, admission: Admission): Promise<Entry | undefined> {
    const pending = this.#rehearsals.get(query.exactKey);
    this.#rehearsals.delete(query.exactKey);
    const rehearsal = await pending;
    if (!rehearsal?.hit) {
      return this.#journal.engine.pipeline.admit(query, policy, answer, admission);
    }
    this.#journal.check(rehearsal.row, query, rehearsal.hit, Promise.resolve(answer));
    return undefined;
  }

  #count(): void {
    this.#journal.engine.tally.decided(SHADOWED.status, SHADOWED.reason);
    this.#journal.shadowed++;
  }

  async #follow(id: string, query: Query, policy: Policy, answer: Promise<Answer>): Promise<void> {
    const { pipeline, entries, settings } = this.#journal.engine;
    const { epoch } = entries;
    const { exactKey } = query;
    const leader =
      settings.singleFlight && !isSampled(query.request) && policy.mayShare(query)
        ? this.#leaders.get(exactKey)
        : undefined;
    const rehearsing = this.#rehearse(id, query, policy, leader);
    const storing = rehearsing.then(async (rehearsal) => {
      if (!rehearsal.hit) await pipeline.admit(query, policy, await answer, { epoch });
    });
    if (!leader) this.#leaders.set(exactKey, storing);
    await storing.finally(() => this.#leaders.get(exactKey) === storing && this.#leaders.delete(exactKey));

    const rehearsal = await rehearsing;
    if (rehearsal.hit) await this.#journal.comparisons.compare(rehearsal.row, query, rehearsal.hit, await answer);
  }

  async #rehearse(id: string, query: Query, policy: Policy, leader?: Promise<unknown>): Promise<Rehearsal> {
    const { engine, wouldBe, log } = this.#journal;
    const arrival = { principal: query.request.principal, startedAt: performance.now() };
    // The request goes out first.
    await (leader ?? nextTurn());
    const startedAt = performance.now();
    const found = await engine.pipeline.lookup(query, policy);
    // A fallback is left out of account, since it is the semantic layer that is being measured.
    const decision = found.status === 'HIT' ? found : (found.withheld ?? found);
    wouldBe.decided(decision.status, decision.reason);
    if (log.erased(arrival)) return {};
    const row = this.#journal.note(id, query, decision, startedAt, 'shadow');
    return decision.status === 'HIT' ? { row, hit: decision } : {};
  }
}
