import type { Decision } from '../cache/decision.js';
import type { Query } from '../cache/query.js';
import type { Agreement } from '../core/audit-options.js';
import { belongsTo, type EntryFilter } from '../core/entry.js';
import { FairLru } from '../core/fair-lru.js';
import type { Settings } from '../core/options.js';
import type { Reason, Status } from '../core/reasons.js';
import { type Pair, pairKeys, questionKey } from './labels.js';
import { contextOf, type RowContext } from './row-context.js';

const LONGEST_TEXT = 2000;
const REMEMBERED_ERASURES = 1000;

/** `wrong` is for a hit and `needless` for a refusal; `right` is for either. */
export type FeedbackVerdict = 'right' | 'wrong' | 'needless';

/** How a cached answer compared with a fresh one. */
export interface Comparison {
  agreement: Agreement;
  by: 'comparison' | 'judge';
  why: string;
  /** The beginnings of both answers, unless they were the same or the log keeps no text. */
  cached?: string | undefined;
  fresh?: string | undefined;
}

export interface Row {
  readonly id: string;
  /** On the clock of `performance.now()`. */
  readonly startedAt: number;
  readonly status: Status;
  readonly reason: Reason;
  /** Why the decision was not acted on. */
  readonly withheld: 'shadow' | 'error_budget' | undefined;
  readonly principal: string;
  /** Hashes of the end users whose words the row holds. */
  readonly users: readonly string[];
  readonly namespace: string;
  readonly model: string;
  readonly entryId: string | undefined;
  readonly similarity: number | undefined;
  readonly question: string | undefined;
  /** Left out of an exact hit, which must stay cheap. */
  context?: RowContext | undefined;
  /** Of a request that went to the model, so that the entry which it stored can be shown with its context. */
  exactKey?: string | undefined;
  /** The question of the entry served or refused, where that is another. */
  stored: string | undefined;
  pair: Pair | undefined;
  comparison: Comparison | undefined;
  verdict: FeedbackVerdict | undefined;
  /** Corrects what the comparison added to the false-hit rate. */
  recount: ((agreement: Agreement) => Promise<void>) | undefined;
}

/** A copy, since a slice would keep the whole of its source in memory. */
const beginningOf = (text: string): string =>
  Buffer.from(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text).toString();

/**
 * This process's latest decisions. Each kind has its own list, so a flood of exact hits pushes out nothing rarer, and
 * in each list the principal with the most rows gives way first.
 */
export class DecisionLog {
  readonly #keepsText: boolean;
  readonly #size: number;
  readonly #plain = new FairLru<Row>();
  readonly #paired = new FairLru<Row>();
  readonly #doubted = new FairLru<Row>();
  /** The latest erasures, oldest first, so that work under way at one leaves nothing behind. */
  readonly #erasures: { owner: EntryFilter; at: number }[] = [];
  /** An erasure until then may have gone unheard, so only the rows that the store has vouched for are kept. */
  #unheardUntil = Number.NEGATIVE_INFINITY;
  readonly #vouchedFor = new WeakSet<object>();

  constructor({ size, text }: Settings['decisionLog']) {
    this.#keepsText = text;
    this.#size = size;
  }

  add(id: string, query: Query, decided: Decision, startedAt: number, withheld?: Row['withheld']): Row {
    const { principal, model } = query.request;
    const candidate = decided.status === 'HIT' ? decided : decided.refused;
    const repeat = decided.reason === 'exact';
    const asked = repeat && !query.request.noStore ? candidate?.entry.text : undefined;
    const quoted = !repeat && candidate?.entry.users;
    const users = quoted ? [...new Set([...query.users, ...quoted])] : query.users;
    const row: Row = {
      id,
      startedAt,
      status: decided.status,
      reason: decided.reason,
      withheld,
      principal,
      users,
      namespace: query.namespace,
      model,
      entryId: candidate?.entry.id,
      similarity: candidate?.similarity,
      question: asked === undefined ? this.excerpt(query, query.question) : this.#shared(query, asked),
      stored: undefined,
      pair: undefined,
      comparison: undefined,
      verdict: undefined,
      recount: undefined,
    };
    if (!repeat && row.question !== undefined) row.context = contextOf(query);
    if (row.context && decided.status !== 'HIT') row.exactKey = query.exactKey;
    if (candidate && !repeat) {
      const [a, b] = [candidate.entry.text, query.question];
      row.stored = this.#shared(query, a);
      // Two questions with one label need not mean the same, so they are no example for the gate.
      const whole = row.stored === a && row.question === b && decided.reason !== 'consensus';
      const texts = whole ? { a, b: row.question as string } : undefined;
      row.pair = {
        key: pairKeys(principal, a, b)[0] as string,
        principal,
        users,
        texts,
        questions: texts ? undefined : [a, b].map((text) => questionKey(principal, text)),
        noStore: query.request.noStore,
      };
    }
    if (!this.erased(row)) (row.pair ? this.#paired : this.#plain).push(principal, row, this.#size);
    return row;
  }

  /** Holds a row for review, for longer than the others. */
  doubt(row: Row): void {
    if (!this.erased(row)) this.#doubted.push(row.principal, row, this.#size);
  }

  /** Holds for review a row that was found in the store. */
  restore(row: Row): void {
    this.#vouchedFor.add(row);
    this.doubt(row);
  }

  /** As much of a text as the log may keep: none, for a request that must not be stored. */
  excerpt({ request, rules }: Query, text: string): string | undefined {
    return this.#keepsText && rules.cache && !request.noStore ? beginningOf(text) : undefined;
  }

  /** In no order. */
  select(wanted: (row: Row) => boolean): Row[] {
    return [...new Set([...this.#plain, ...this.#paired, ...this.#doubted].filter(wanted))];
  }

  /** The hits that neither a comparison nor a person has decided. */
  awaitingReview(): Row[] {
    return [...this.#doubted].filter(({ comparison, verdict }) => comparison?.agreement === 'unsure' && !verdict);
  }

  drop(unwanted: (row: Row) => boolean): void {
    for (const rows of [this.#plain, this.#paired, this.#doubted]) rows.removeWhere(unwanted);
  }

  erase(owner: EntryFilter): void {
    this.drop((row) => belongsTo(row, owner));
    if (this.#erasures.push({ owner, at: performance.now() }) > REMEMBERED_ERASURES) this.#erasures.shift();
  }

  /** For when erasures may have been missed. They have reached the store, so what is still there may stay. */
  eraseAllBut(stored: readonly Row[]): void {
    const kept = new Set(stored);
    this.drop((row) => !kept.has(row));
    for (const row of kept) this.#vouchedFor.add(row);
    this.#unheardUntil = performance.now();
  }

  erased(row: Pick<Row, 'principal' | 'users' | 'startedAt'>): boolean {
    if (row.startedAt <= this.#unheardUntil && !this.#vouchedFor.has(row)) return true;
    if ((this.#erasures.at(-1)?.at ?? -1) < row.startedAt) return false;
    return this.#erasures.some(({ owner, at }) => at >= row.startedAt && belongsTo(row, owner));
  }

  /** An entry's text is a string of its own already, so the log need only point to it. */
  #shared(query: Query, text: string): string | undefined {
    return this.#keepsText && text.length <= LONGEST_TEXT ? text : this.excerpt(query, text);
  }
}
