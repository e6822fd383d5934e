import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Hit } from '../cache/decision.js';
import type { Query } from '../cache/query.js';
import type { AnswerJudge } from '../core/audit-options.js';
import type { Background } from '../core/background.js';
import { HOUR_MS, RateLimit } from '../core/rate-limit.js';
import { readReply, spell } from '../core/reply-text.js';
import type { Answer } from '../core/request.js';
import { type ErrorBudget, noFindings } from './budget.js';
import { compareAnswers } from './compare.js';
import type { Comparison, DecisionLog, Row } from './decision-log.js';
import type { Labels } from './labels.js';
import { llmJudge } from './llm-judge.js';
import type { AuditParts } from './parts.js';
import type { SavingsCounter } from './savings.js';

const LONGEST_QUEUE = 1000;
const JUDGE_LIMIT_MS = 60_000;
const LONGEST_JUDGED_TEXT = 16_000;

interface Collaborators {
  parts: AuditParts;
  log: DecisionLog;
  budget: ErrorBudget;
  labels: Labels;
  savings: SavingsCounter;
  background: Background;
}

/** Compares what the cache served, or would have, with the model's fresh answer, and acts on the finding. */
export class Comparisons {
  /** As they were found, without any person's corrections. */
  readonly found = noFindings();
  /** For want of a whole fresh answer, or of time. */
  skipped = 0;
  readonly #journal: Collaborators;
  readonly #judge: AnswerJudge | undefined;
  readonly #judgeCalls: RateLimit;
  #queue: Promise<void> = Promise.resolve();
  #queued = 0;

  constructor(journal: Collaborators) {
    const { judge, maxPerHour } = journal.parts.settings.audit;
    this.#journal = journal;
    this.#judge =
      typeof judge === 'object' ? llmJudge(judge, (model, usage) => journal.savings.spent(model, usage)) : judge;
    this.#judgeCalls = new RateLimit(maxPerHour, HOUR_MS);
  }

  async compare(row: Row, query: Query, hit: Hit, answer: Answer): Promise<void> {
    const { parts, log, background } = this.#journal;
    if (!answer.storable || answer.payload === undefined || this.#queued >= LONGEST_QUEUE) {
      this.skipped++;
      return;
    }
    await this.#turn();
    if (background.stopped) return;
    const { question } = query;
    const chunked = query.request.chunked === true;
    const before = readReply(hit.entry.payload, hit.toolCalls, chunked);
    const now = readReply(answer.payload, answer.toolCalls, chunked);
    const exchanges = [
      { question: hit.entry.text, answer: before },
      { question, answer: now },
    ] as const;
    const local = await compareAnswers(parts.gate, ...exchanges, () => this.#turn());
    const [cached, fresh] = [spell(before), spell(now)];
    const judged = local.agreement === 'unsure' && row.pair ? await this.#askJudge(question, cached, fresh) : undefined;
    const finding: Comparison = judged ?? { ...local, by: 'comparison' };
    const answers = { cached: log.excerpt(query, cached), fresh: log.excerpt(query, fresh) };
    await this.#conclude(row, finding.agreement === 'same' ? finding : { ...finding, ...answers });
  }

  /** One step of one comparison to a turn of the event loop, so that clients are served between any two. */
  async #turn(): Promise<void> {
    this.#queued++;
    this.#queue = this.#queue.then(() => nextTurn());
    await this.#queue;
    this.#queued--;
  }

  async #askJudge(question: string, cached: string, fresh: string): Promise<Comparison | undefined> {
    const { background, savings } = this.#journal;
    const judge = this.#judge;
    if (!judge || !this.#judgeCalls.take()) return undefined;
    savings.totals.judgeCalls++;
    const cut = (text: string): string => text.slice(0, LONGEST_JUDGED_TEXT);
    const answers = { question: cut(question), cached: cut(cached), fresh: cut(fresh) };
    try {
      const agreement = await background.within(JUDGE_LIMIT_MS, (signal) => judge(answers, signal));
      if (agreement === 'same' || agreement === 'different')
        return { agreement, by: 'judge', why: 'the judge says so' };
      if (agreement !== 'unsure') throw new Error('it must return "same", "different" or "unsure"');
    } catch (error) {
      background.complain('the judge failed', error);
    }
    return undefined;
  }

  async #conclude(row: Row, comparison: Comparison): Promise<void> {
    const { log, budget, labels } = this.#journal;
    const { agreement, by } = comparison;
    // Nobody is asked twice about one pair.
    const known = agreement === 'unsure' && row.pair && (await labels.feedbackOn(row.pair.key).catch(() => undefined));
    if (known) row.verdict ??= known === 'distinct' ? 'wrong' : 'right';
    row.comparison = comparison;
    this.found[row.pair ? 'semantic' : 'exact'][agreement]++;
    if (!row.pair) return budget.countRepeat(row.namespace, agreement);

    if (agreement !== 'same') log.doubt(row);
    const verdict = row.verdict && (row.verdict === 'wrong' ? 'different' : 'same');
    row.recount = budget.count(row.namespace, verdict ?? agreement, row.withheld !== 'error_budget', row.id);
    await budget.enforce(row.namespace);
    if (agreement === 'unsure' || log.erased(row)) return;
    await labels.keepCompared(row.pair, agreement === 'same' ? 'reuse' : 'distinct', by);
  }
}
