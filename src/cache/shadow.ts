import { setImmediate as nextTurn } from 'node:timers/promises';
import { Background } from '../core/background.js';
import type { Answer } from '../core/request.js';
import { admit } from './admission.js';
import type { Lookup } from './lookup.js';
import type { Trace } from './observer.js';
import type { Parts } from './parts.js';
import type { Policy } from './policy.js';
import { isSampled } from './sampling.js';

/** While every request goes to the model at once, works out on the side what serving it would have given. */
export class Shadow {
  readonly background: Background;
  readonly #parts: Parts;
  readonly #lookup: Lookup;
  /** By exact key, the calls that an identical request would have shared. Each ends once its answer is stored. */
  readonly #leaders = new Map<string, Promise<unknown>>();

  constructor(parts: Parts, lookup: Lookup) {
    this.#parts = parts;
    this.#lookup = lookup;
    this.background = new Background(parts.notify);
  }

  /** Tells the observers what serving would have decided. */
  rehearse(actual: Trace, policy: Policy, leader?: Promise<unknown>): Promise<Trace> {
    const rehearsing = this.#lookUp(actual, policy, leader);
    this.background.run(rehearsing);
    return rehearsing;
  }

  /** Rehearses a request whose call is under way, and stores the answer if serving would have. */
  follow(actual: Trace, policy: Policy, answering: Promise<Answer>): void {
    const { settings, entries, observer } = this.#parts;
    const { query } = actual;
    const { exactKey } = query;
    const ticket = entries.beginWriteAtOnce();
    const shareable = settings.singleFlight && !isSampled(query.request) && policy.mayShare(query);
    const leader = shareable ? this.#leaders.get(exactKey) : undefined;
    const outcome = answering.catch(() => undefined);
    const rehearsing = this.rehearse(actual, policy, leader);
    const storing = rehearsing.then(async ({ decision }) => {
      const answer = decision.status !== 'HIT' && (await outcome);
      if (answer) await admit(this.#parts, query, policy, answer, ticket);
    });
    if (!leader) this.#leaders.set(exactKey, storing);
    const stored = storing.finally(() => this.#leaders.get(exactKey) === storing && this.#leaders.delete(exactKey));
    this.background.run(stored.then(async () => observer.answered(await rehearsing, await outcome)));
  }

  async #lookUp({ id, query, startedAt: arrivedAt }: Trace, policy: Policy, leader?: Promise<unknown>): Promise<Trace> {
    // The request goes out first.
    await (leader ?? nextTurn());
    const startedAt = performance.now();
    const found = await this.#lookup.both(query, policy);
    // The error budget is left out of account, since it is the semantic layer that is being measured.
    const decision = found.status === 'HIT' ? found : (found.withheld ?? found);
    const trace = { id, query, startedAt, decision, hypothetical: { arrivedAt } };
    this.#parts.observer.decided(trace);
    return trace;
  }
}
