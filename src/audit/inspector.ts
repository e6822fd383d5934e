import type { z } from 'zod';
import type { Cache } from '../cache/cache.js';
import type { ConsensusScope } from '../core/consensus.js';
import { type ErrorCode, VetocacheError } from '../core/errors.js';
import { label } from '../core/fields.js';
import { parse } from '../core/parse.js';
import type { Peers } from '../entries/peers.js';
import { type DecisionList, decisionFilter, type Listing, listDecisions, mergeListings } from './decisions.js';
import { type Feedback, feedbackRequest, type Receipt, reviewPair, type Taken, takeFeedback } from './feedback.js';
import type { History } from './history/history.js';
import type { Journal } from './journal.js';
import type { LabelledPair } from './labels.js';
import { type Report, reportOf, type Snapshot, snapshotOf } from './report.js';
import type { RowContext } from './row-context.js';

/** Long enough for the comparisons of answers that have come; not for a model. */
const SETTLE_MS = 500;

type Question =
  | { about: 'snapshot' }
  | { about: 'decisions'; filter: z.output<typeof decisionFilter> }
  | { about: 'contexts'; exactKeys: string[] }
  | { about: 'feedback'; feedback: Feedback }
  | { about: 'review'; pair: string; verdict: Feedback['verdict'] };

interface ConsensusReporter {
  report(): Promise<ConsensusScope[]>;
}

interface FeedbackReply extends Partial<Taken> {
  fault?: { code: ErrorCode; message: string };
}

/** A replica of release 0.1.0, during an upgrade, replies with its rows alone. */
const asListing = (reply: Listing | Listing['decisions']): Listing =>
  Array.isArray(reply) ? { decisions: reply, unsure: {} } : reply;

/** What the library and the admin routes can ask and tell. It speaks for every process that shares the store. */
export class Inspector {
  readonly #journal: Journal;
  readonly #peers: Peers;
  readonly #history: History | undefined;
  readonly #cache: Pick<Cache, 'settle'>;
  readonly #consensus: ConsensusReporter | undefined;

  constructor(
    journal: Journal,
    cache: Pick<Cache, 'settle'>,
    consensus: ConsensusReporter | undefined,
    history: History | undefined,
  ) {
    this.#history = history;
    this.#consensus = consensus;
    this.#cache = cache;
    this.#journal = journal;
    this.#peers = journal.parts.entries.joinPeers((question) => this.#answer(question as Question));
  }

  async report(): Promise<Report> {
    const { replies, silent } = await this.#askAll<Snapshot>({ about: 'snapshot' });
    // The evidence is in the store, and the rest of the report is wanted most while that is down.
    const consensus = (await this.#consensus?.report().catch(() => undefined)) ?? [];
    const snapshots = [...replies, ...((await this.#history?.besides(replies)) ?? [])];
    return { ...reportOf(this.#journal, snapshots, { reporting: replies.length, silent }), consensus };
  }

  async decisions(input: unknown = {}): Promise<DecisionList> {
    const filter = parse(decisionFilter, input, 'INVALID_REQUEST', 'filter');
    await this.#history?.takeOverReviews();
    const { replies } = await this.#askAll<Listing>({ about: 'decisions', filter });
    return mergeListings(replies.map(asListing), filter);
  }

  /** By exact key, what stood around the questions of those requests that the logs still hold. */
  async contexts(exactKeys: string[]): Promise<Map<string, RowContext>> {
    if (exactKeys.length === 0) return new Map();
    const { replies } = await this.#askAll<[string, RowContext][]>({ about: 'contexts', exactKeys });
    return new Map(replies.flat());
  }

  async feedback(input: unknown): Promise<Receipt> {
    const feedback = parse(feedbackRequest, input, 'INVALID_REQUEST', 'feedback');
    await this.#history?.takeOverReviews();
    const { reviewed, ...receipt } = (await this.#take(feedback)) ?? (await this.#passOn(feedback));
    if (reviewed) await this.#askAll({ about: 'review', pair: reviewed, verdict: feedback.verdict });
    return receipt;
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

  async #passOn(feedback: Feedback): Promise<Taken> {
    await this.#peers.introduced();
    const { replies, silent } = await this.#peers.ask({ about: 'feedback', feedback } satisfies Question);
    for (const { effect, fault, ...rest } of replies as FeedbackReply[]) {
      if (fault) throw new VetocacheError(fault.code, fault.message);
      if (effect) return { ...rest, effect };
    }
    if (silent > 0) throw new VetocacheError('TIMEOUT', 'a process that may know that decision did not answer');
    const causes = 'it was not looked up, has left the log (decisionLog.size), or its process has ended';
    throw new VetocacheError('NOT_FOUND', `no decision with the id ${JSON.stringify(feedback.id)} is known: ${causes}`);
  }

  async #askAll<Reply>(question: Question): Promise<{ replies: Reply[]; silent: number }> {
    const [own, { replies, silent }] = await Promise.all([this.#answer(question), this.#peers.ask(question)]);
    return { replies: [own, ...replies] as Reply[], silent };
  }

  async #answer(question: Question): Promise<unknown> {
    if (question.about === 'feedback') {
      return this.#take(question.feedback).then(
        (taken) => ({ ...taken }),
        ({ code, message }: VetocacheError) => ({ fault: { code, message } }),
      );
    }
    await this.#ready();
    switch (question.about) {
      case 'snapshot':
        return snapshotOf(this.#journal);
      case 'decisions':
        return listDecisions(this.#journal, question.filter);
      case 'review':
        return reviewPair(this.#journal, question.pair, question.verdict);
      case 'contexts': {
        const wanted = new Set<string | undefined>(question.exactKeys);
        const rows = this.#journal.log.select(({ exactKey }) => wanted.has(exactKey));
        return [...new Map(rows.map(({ exactKey, context }) => [exactKey, context]))];
      }
    }
  }

  /** In shadow mode a decision may be logged a little after its id has gone out. */
  async #take(feedback: Feedback): Promise<Taken | undefined> {
    const taken = this.#journal.background.stopped ? undefined : await takeFeedback(this.#journal, feedback);
    return taken ?? this.#ready().then(() => takeFeedback(this.#journal, feedback));
  }

  async #ready(): Promise<void> {
    const { background } = this.#journal;
    if (background.stopped) throw new VetocacheError('CLOSED', 'the cache is closed');
    await this.#cache.settle(SETTLE_MS);
    await background.settle(SETTLE_MS);
  }
}
