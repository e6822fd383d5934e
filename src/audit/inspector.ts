import type { z } from 'zod';
import type { Cache } from '../cache/cache.js';
import type { ConsensusScope } from '../core/consensus.js';
import { type ErrorCode, VetocacheError } from '../core/errors.js';
import { label } from '../core/fields.js';
import { parse } from '../core/parse.js';
import type { Peers } from '../entries/peers.js';
import { decisionFilter, type LoggedDecision, listDecisions } from './decisions.js';
import { type Feedback, type FeedbackEffect, feedbackRequest, takeFeedback } from './feedback.js';
import type { Journal } from './journal.js';
import type { LabelledPair } from './labels.js';
import { type Report, reportOf, type Snapshot, snapshotOf } from './report.js';

/** Long enough for the comparisons of answers that have come; not for a model. */
const SETTLE_MS = 500;

type Question =
  | { about: 'snapshot' }
  | { about: 'decisions'; filter: z.output<typeof decisionFilter> }
  | { about: 'feedback'; feedback: Feedback };

interface ConsensusReporter {
  report(): Promise<ConsensusScope[]>;
}

interface FeedbackReply {
  effect?: FeedbackEffect | undefined;
  fault?: { code: ErrorCode; message: string };
}

/** What the library and the admin routes can ask and tell. It speaks for every process that shares the store. */
export class Inspector {
  readonly #journal: Journal;
  readonly #peers: Peers;
  readonly #cache: Pick<Cache, 'settle'>;
  readonly #consensus: ConsensusReporter | undefined;

  constructor(journal: Journal, cache: Pick<Cache, 'settle'>, consensus: ConsensusReporter | undefined) {
    this.#consensus = consensus;
    this.#cache = cache;
    this.#journal = journal;
    this.#peers = journal.parts.entries.joinPeers((question) => this.#answer(question as Question));
  }

  async report(): Promise<Report> {
    const { replies, silent } = await this.#askAll<Snapshot>({ about: 'snapshot' });
    // The evidence is in the store, and the rest of the report is wanted most while that is down.
    const consensus = (await this.#consensus?.report().catch(() => undefined)) ?? [];
    return { ...reportOf(this.#journal, replies, silent), consensus };
  }

  async decisions(input: unknown = {}): Promise<LoggedDecision[]> {
    const filter = parse(decisionFilter, input, 'INVALID_REQUEST', 'filter');
    const { replies } = await this.#askAll<LoggedDecision[]>({ about: 'decisions', filter });
    return replies
      .flat()
      .sort((a, b) => b.time - a.time)
      .slice(0, filter.limit);
  }

  async feedback(input: unknown): Promise<FeedbackEffect> {
    const feedback = parse(feedbackRequest, input, 'INVALID_REQUEST', 'feedback');
    const own = await this.#take(feedback);
    if (own) return own;

    await this.#peers.introduced();
    const { replies, silent } = await this.#peers.ask({ about: 'feedback', feedback } satisfies Question);
    for (const { effect, fault } of replies as FeedbackReply[]) {
      if (fault) throw new VetocacheError(fault.code, fault.message);
      if (effect) return effect;
    }
    if (silent > 0) throw new VetocacheError('TIMEOUT', 'a process that may know that decision did not answer');
    const causes = 'it was not looked up, has left the log (decisionLog.size), or its process has ended';
    throw new VetocacheError('NOT_FOUND', `no decision with the id ${JSON.stringify(feedback.id)} is known: ${causes}`);
  }

  async labelledPairs(): Promise<LabelledPair[]> {
    await this.#ready();
    return this.#journal.labels.all();
  }

  async resume(input: unknown): Promise<boolean> {
    const namespace = parse(label.min(1), input, 'INVALID_REQUEST', 'namespace');
    await this.#ready();
    return this.#journal.budget.resume(namespace);
  }

  close(): void {
    this.#peers.leave();
  }

  async #askAll<Reply>(question: Question): Promise<{ replies: Reply[]; silent: number }> {
    const [own, { replies, silent }] = await Promise.all([this.#answer(question), this.#peers.ask(question)]);
    return { replies: [own, ...replies] as Reply[], silent };
  }

  async #answer(question: Question): Promise<Snapshot | LoggedDecision[] | FeedbackReply> {
    if (question.about === 'feedback') {
      return this.#take(question.feedback).then(
        (effect) => ({ effect }),
        ({ code, message }: VetocacheError) => ({ fault: { code, message } }),
      );
    }
    await this.#ready();
    return question.about === 'snapshot' ? snapshotOf(this.#journal) : listDecisions(this.#journal, question.filter);
  }

  /** In shadow mode a decision may be logged a little after its id has gone out. */
  async #take(feedback: Feedback): Promise<FeedbackEffect | undefined> {
    const effect = this.#journal.background.stopped ? undefined : await takeFeedback(this.#journal, feedback);
    return effect ?? this.#ready().then(() => takeFeedback(this.#journal, feedback));
  }

  async #ready(): Promise<void> {
    const { background } = this.#journal;
    if (background.stopped) throw new VetocacheError('CLOSED', 'the cache is closed');
    await this.#cache.settle(SETTLE_MS);
    await background.settle(SETTLE_MS);
  }
}
