import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Admission, Decision, Hit } from '../cache/pipeline.js';
import type { Policy } from '../cache/policy.js';
import type { Query } from '../cache/query.js';
import type { Fetching, Resolution, Resolves, StartCall } from '../cache/resolver.js';
import type { Entry } from '../core/entry.js';
import type { Answer } from '../core/request.js';
import { Allowance, HOUR_MS } from './allowance.js';
import { awaitingAnswers } from './awaiting.js';
import type { Row } from './decision-log.js';
import type { Journal } from './journal.js';
import { addTiming } from './latency.js';

const AUDIT_LIMIT_MS = 600_000;

/** Serves as the resolver decides, notes each decision, and checks some of them against the model. */
export class Serving implements Resolves {
  readonly #journal: Journal;
  readonly #resolver: Resolves;
  readonly #shares: Record<Hit['reason'], number>;
  readonly #audits: Allowance;
  readonly #withheld = awaitingAnswers<{ row: Row; hit: Hit }>();

  constructor(journal: Journal) {
    const { share, exactShare, maxPerHour } = journal.engine.settings.audit;
    this.#journal = journal;
    this.#resolver = journal.engine.resolver;
    this.#shares = { semantic: share, exact: exactShare };
    this.#audits = new Allowance(maxPerHour, HOUR_MS);
  }

  async resolve<Live>(query: Query, policy: Policy, start: StartCall<Live>): Promise<Resolution<Live>> {
    const startedAt = performance.now();
    const resolution = await this.#resolver.resolve(query, policy, start);
    if (resolution.status !== 'HIT') {
      this.#noteCall(query, resolution, startedAt);
      return resolution;
    }
    const row = this.#journal.note(resolution.id, query, resolution, startedAt);
    const share = this.#shares[resolution.reason];
    if (share > 0 && Math.random() < share && this.#audits.take()) {
      this.#journal.check(row, query, resolution, this.#askAgain(query, start));
    }
    return resolution;
  }

  async lookup(query: Query, policy: Policy): Promise<{ id: string } & Decision> {
    const startedAt = performance.now();
    const decision = await this.#resolver.lookup(query, policy);
    const hit = decision.status === 'HIT' ? undefined : decision.withheld;
    const row = this.#journal.note(decision.id, query, hit ?? decision, startedAt, hit && 'error_budget');
    if (hit) this.#withheld.set(query.exactKey, { row, hit });
    return decision;
  }

  admit(query: Query, policy: Policy, answer: Answer, admission: Admission): Promise<Entry | undefined> {
    const withheld = this.#withheld.get(query.exactKey);
    this.#withheld.delete(query.exactKey);
    if (withheld) this.#journal.check(withheld.row, query, withheld.hit, Promise.resolve(answer));
    return this.#resolver.admit(query, policy, answer, admission);
  }

  #noteCall(query: Query, call: { id: string } & Fetching<unknown>, startedAt: number): void {
    const journal = this.#journal;
    const { id, status, withheld, answer } = call;
    const row = journal.note(id, query, withheld ?? call, startedAt, withheld && 'error_budget');
    // The call is made anyway, so a namespace that has fallen back is measured for nothing.
    if (withheld) journal.check(row, query, withheld, answer);
    const calledAt = performance.now();
    answer.then(
      ({ usage }) =>
        status === 'COALESCED' ? journal.ledger.saved(row.model, usage) : addTiming(journal.timings.model, calledAt),
      () => {},
    );
  }

  /** The answer is compared and then dropped: it is not stored, and nobody sees its tool calls. */
  async #askAgain<Live>({ request }: Query, start: StartCall<Live>): Promise<Answer> {
    const { background, engine, ledger } = this.#journal;
    // The hit goes out first.
    await nextTurn();
    if (background.stopped) throw new Error('the cache has closed');
    ledger.totals.auditCalls++;
    engine.tally.calledUpstream();
    const answer = await background.within(AUDIT_LIMIT_MS, (signal) => start({ signal, closeToJoiners() {} }).answer);
    engine.tally.spent(answer.usage);
    ledger.spent(request.model, answer.usage);
    return answer;
  }
}
