import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Decision, Hit, StartCall } from '../cache/decision.js';
import type { Observer, Trace } from '../cache/observer.js';
import type { Blocks } from '../cache/parts.js';
import type { Query } from '../cache/query.js';
import { Background } from '../core/background.js';
import { clock } from '../core/clock.js';
import { HOUR_MS, RateLimit } from '../core/rate-limit.js';
import { isInexactHit } from '../core/reasons.js';
import { type Answer, NO_ANSWER } from '../core/request.js';
import { addUp } from './add-up.js';
import { ErrorBudget } from './budget.js';
import { Comparisons } from './comparisons.js';
import { DecisionLog, type Row } from './decision-log.js';
import { Labels } from './labels.js';
import { addTiming, noTimings } from './latency.js';
import type { AuditParts } from './parts.js';
import { ReportedQuestions } from './reported-questions.js';
import { SavingsCounter } from './savings.js';
import { ScopeSplits } from './scope-splits.js';
import { type Counts, Tally } from './tally.js';
import { Timeline, trafficOf } from './timeline.js';

const AUDIT_LIMIT_MS = 600_000;

/** Everything that this process knows of its own decisions. It also checks a share of the hits against the model. */
export class Journal implements Observer {
  readonly parts: AuditParts;
  readonly id: string = randomUUID();
  readonly startedAt = clock.now();
  readonly log: DecisionLog;
  readonly labels: Labels;
  readonly budget: ErrorBudget;
  readonly savings: SavingsCounter;
  readonly background: Background;
  readonly comparisons: Comparisons;
  readonly splits: ScopeSplits;
  readonly timings = noTimings();
  /** How many requests shadow mode has sent on, and what serving would have done with them. */
  shadowed = 0;
  readonly wouldBe = new Tally();
  readonly verdicts = { right: 0, wrong: 0, needless: 0 };
  readonly timeline: Timeline;
  readonly blocks: Blocks = {
    reported: (query, candidates) => this.labels.reported(query, candidates),
    mayBeReported: ({ request, question }) => this.#reportedQuestions.mayInclude(request.principal, question),
    overBudget: (namespace) => this.budget.exceeded(namespace),
  };
  readonly #reportedQuestions: ReportedQuestions;
  readonly #audits: RateLimit;
  /** For requests that went to the model: when, and the hit that was held back, if there was one. */
  readonly #calls = new WeakMap<Trace, { calledAt: number; held?: { row: Row; hit: Hit } | undefined }>();

  constructor(parts: AuditParts) {
    const { settings, entries, notify } = parts;
    this.parts = parts;
    this.log = new DecisionLog(settings.decisionLog);
    this.labels = new Labels(entries.records);
    this.#reportedQuestions = new ReportedQuestions(entries.records);
    this.budget = new ErrorBudget(parts);
    this.savings = new SavingsCounter(settings);
    this.background = new Background(notify);
    this.comparisons = new Comparisons(this);
    this.splits = new ScopeSplits(settings);
    this.timeline = new Timeline(() => trafficOf(this.counts()));
    this.#audits = new RateLimit(settings.audit.maxPerHour, HOUR_MS);
    if (settings.mode === 'serve' && settings.audit.errorBudget !== undefined && settings.audit.share === 0) {
      notify('audit.errorBudget is set but audit.share is 0, so no hit is measured against it');
    }
    entries.onInvalidation(({ principal, tenantOf, user, ...narrower }) => {
      const owner = { principal, tenantOf, user };
      const isSet = (condition: unknown): boolean => condition !== undefined;
      if (!Object.values(owner).some(isSet) || Object.values(narrower).some(isSet)) return;
      this.log.erase(owner);
      this.splits.erase();
    });
  }

  /** The tally's counts, with each shadowed request replaced by its would-be decision. */
  counts(): Counts {
    const counts = addUp(this.parts.tally.counts, this.wouldBe.counts);
    counts.requests.MISS -= this.shadowed;
    counts.reasons.shadow = (counts.reasons.shadow ?? 0) - this.shadowed;
    return counts;
  }

  /** Every exact hit comes through here, so that path does no more than count and point. */
  decided(trace: Trace): void {
    const { query, decision, hypothetical, askModel } = trace;
    if (decision.status === 'HIT' && !hypothetical) {
      const row = this.#note(trace, decision);
      const { share, exactShare } = this.parts.settings.audit;
      const audited =
        askModel && Math.random() < (decision.reason === 'exact' ? exactShare : share) && this.#audits.take();
      if (audited) this.#compare(row, query, decision, this.#askAgain(query, askModel));
      return;
    }
    const hit = decision.status === 'HIT' ? decision : decision.withheld;
    let row: Row | undefined;
    if (hypothetical) {
      this.shadowed++;
      this.wouldBe.count(decision.status, decision.reason);
      const { request, users } = query;
      const erased = this.log.erased({ principal: request.principal, users, startedAt: hypothetical.arrivedAt });
      if (!erased) row = this.#note(trace, decision, 'shadow');
    } else if (decision.reason !== 'shadow') row = this.#note(trace, hit ?? decision, hit && 'error_budget');
    const calledAt = trace.calledAtOnce ? trace.startedAt : performance.now();
    this.#calls.set(trace, { calledAt, held: row && hit && { row, hit } });
  }

  answered(trace: Trace, answer: Answer | undefined): void {
    const { calledAt, held } = this.#calls.get(trace) ?? {};
    // The call was made anyway, so a hit that was held back is measured for nothing.
    if (held) this.#compare(held.row, trace.query, held.hit, Promise.resolve(answer ?? NO_ANSWER));
    if (answer && trace.called && calledAt) addTiming(this.timings.model, calledAt);
    if (trace.decision.status === 'COALESCED' && answer?.payload !== undefined)
      this.savings.saved(trace.query.request.model, answer?.usage);
    else this.savings.answered(trace.query.request.model, answer?.usage);
  }

  stop(): void {
    this.background.stop();
    this.timeline.stop();
  }

  #note({ id, query, startedAt }: Trace, decision: Decision, withheld?: Row['withheld']): Row {
    const row = this.log.add(id, query, decision, startedAt, withheld);
    const { status, reason } = decision;
    if (decision.status === 'HIT' && withheld !== 'error_budget') {
      addTiming(this.timings[reason === 'exact' ? 'exact' : 'semantic'], startedAt);
      this.savings.saved(row.model, decision.entry.usage);
    } else if (status === 'HIT' || status === 'MISS') addTiming(this.timings.miss, startedAt);
    if (isInexactHit(reason) || status === 'MISS') this.savings.embedded(query.question);
    if (reason === 'cold' && !this.log.erased(row)) this.#examine(query);
    return row;
  }

  /** Compares a hit with the model's answer to the same request, once that has come. */
  #compare(row: Row, query: Query, hit: Hit, answer: Promise<Answer>): void {
    const skip = (): void => void this.comparisons.skipped++;
    this.background.run(answer.then((fresh) => this.comparisons.compare(row, query, hit, fresh), skip));
  }

  /** The answer is compared and then dropped: it is not stored, and nobody sees its tool calls. */
  async #askAgain({ request }: Query, start: StartCall<unknown>): Promise<Answer> {
    const { tally } = this.parts;
    // The hit goes out first.
    await nextTurn();
    if (this.background.stopped) throw new Error('the cache has closed');
    this.savings.totals.auditCalls++;
    tally.calledUpstream();
    const answer = await this.background.within(
      AUDIT_LIMIT_MS,
      (signal) => start({ signal, closeToJoiners() {} }).answer,
    );
    tally.spent(answer.usage);
    this.savings.spent(request.model, answer.usage);
    return answer;
  }

  #examine(query: Query): void {
    try {
      this.splits.examine(query);
    } catch (error) {
      this.background.complain('a miss could not be examined', error);
    }
  }
}
