import type { Engine } from '../cache/engine.js';
import type { Hit } from '../cache/pipeline.js';
import type { Query } from '../cache/query.js';
import { type Counts, Tally } from '../cache/tally.js';
import type { Answer } from '../core/request.js';
import { addUp } from './add-up.js';
import { Background } from './background.js';
import { ErrorBudget } from './budget.js';
import { Comparisons } from './comparisons.js';
import { type Decided, DecisionLog, type Row } from './decision-log.js';
import { Labels } from './labels.js';
import { addTiming, noTimings } from './latency.js';
import { Ledger } from './ledger.js';
import { ScopeSplits } from './scope-splits.js';
import { Timeline, trafficOf } from './timeline.js';

/** Everything that this process knows of its own decisions. */
export class Journal {
  readonly engine: Engine;
  readonly startedAt = Date.now();
  readonly log: DecisionLog;
  readonly labels: Labels;
  readonly budget: ErrorBudget;
  readonly ledger: Ledger;
  readonly background: Background;
  readonly comparisons: Comparisons;
  readonly splits: ScopeSplits;
  readonly timings = noTimings();
  /** How many requests shadow mode has sent on, and what serving would have done with them. */
  shadowed = 0;
  readonly wouldBe = new Tally();
  readonly verdicts = { right: 0, wrong: 0, needless: 0 };
  readonly timeline: Timeline;

  constructor(engine: Engine) {
    const { settings, entries, notify } = engine;
    this.engine = engine;
    this.log = new DecisionLog(settings.decisionLog);
    this.labels = new Labels(entries);
    this.budget = new ErrorBudget(engine);
    this.ledger = new Ledger(settings);
    this.background = new Background(notify);
    this.comparisons = new Comparisons(this);
    this.splits = new ScopeSplits(settings);
    this.timeline = new Timeline(() => trafficOf(this.counts()));
    entries.onInvalidation(({ principal, ...narrower }) => {
      if (principal === undefined || Object.values(narrower).some((condition) => condition !== undefined)) return;
      this.log.erase(principal);
      this.splits.erase();
    });
  }

  /** The engine's counts, with each shadowed request replaced by its would-be decision. */
  counts(): Counts {
    const counts = addUp(this.engine.tally.counts, this.wouldBe.counts);
    counts.requests.MISS -= this.shadowed;
    counts.reasons.shadow = (counts.reasons.shadow ?? 0) - this.shadowed;
    return counts;
  }

  /** Every exact hit comes through here, so that path does no more than count and point. */
  note(id: string, query: Query, decided: Decided, startedAt: number, withheld?: Row['withheld']): Row {
    const row = this.log.add(id, query, decided, startedAt, withheld);
    const { status, reason } = decided;
    if (decided.status === 'HIT' && withheld !== 'error_budget') {
      addTiming(this.timings[decided.reason], startedAt);
      this.ledger.saved(row.model, decided.entry.usage);
    } else if (status === 'HIT' || status === 'MISS') addTiming(this.timings.miss, startedAt);
    if (reason === 'semantic' || status === 'MISS') this.ledger.embedded(query.question);
    if (reason === 'cold' && !this.log.erased(row)) this.#examine(query);
    return row;
  }

  /** Compares a hit with the model's answer to the same request, once that has come. */
  check(row: Row, query: Query, hit: Hit, answer: Promise<Answer>): void {
    const skip = (): void => void this.comparisons.skipped++;
    this.background.run(answer.then((fresh) => this.comparisons.compare(row, query, hit, fresh), skip));
  }

  #examine(query: Query): void {
    try {
      this.splits.examine(query);
    } catch (error) {
      this.background.complain('a miss could not be examined', error);
    }
  }
}
