import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { clock } from '../core/clock.js';
import { isInexactHit } from '../core/reasons.js';
import type { Difference } from '../gate/verdict.js';
import type { Row } from './decision-log.js';
import type { Journal } from './journal.js';
import { storedAnswer } from './stored-answer.js';

const LONGEST_ANSWER = 2000;

const VIEWS = {
  all: () => true,
  semantic: ({ reason }) => isInexactHit(reason),
  refused: ({ status, pair }) => status !== 'HIT' && pair !== undefined,
  unsure: ({ pair, comparison, verdict }) => pair !== undefined && !verdict && comparison?.agreement === 'unsure',
  wrong: ({ pair, comparison, verdict }) =>
    verdict ? verdict === 'wrong' : pair !== undefined && comparison?.agreement === 'different',
} satisfies Record<string, (row: Row) => boolean>;

export const decisionFilter = z.strictObject({
  /** `unsure` is the queue for review, with one row for each pair. */
  show: z.enum(['all', 'semantic', 'refused', 'unsure', 'wrong']).default('all'),
  limit: z.int().min(1).max(500).default(50),
  order: z.enum(['newest', 'oldest']).default('newest'),
});

export type DecisionFilter = z.input<typeof decisionFilter>;
type Filter = z.output<typeof decisionFilter>;

/** What the cache decided for one request. Where `withheld` is set, the request went to the model all the same. */
export interface LoggedDecision extends Omit<Row, 'startedAt' | 'users' | 'pair' | 'recount' | 'exactKey'> {
  /** In epoch milliseconds. */
  time: number;
  /** Between `stored` and `question`. */
  differences: Difference[];
  /** The same in every row of this principal with these two questions. */
  pairId: string | undefined;
  blocked: boolean;
  /** That of the entry served or refused, for as long as the entry is stored. */
  answer: string | undefined;
  /** In the queue for review: how many hits the row stands for. */
  times?: number | undefined;
}

/** One process's share of a list. */
export interface Listing {
  decisions: LoggedDecision[];
  /** How many hits await review, by their pair. */
  unsure: Record<string, number>;
}

export interface DecisionList {
  decisions: LoggedDecision[];
  /** How many pairs await review, whatever was listed. */
  waiting: number;
}

/** The first of `rows`, which are oldest first, that the filter asks for. */
function firstOf<Item>(rows: Item[], { show, limit, order }: Filter, pairOf: (row: Item) => unknown): Item[] {
  const seen = new Set<unknown>();
  const isNew = (row: Item): boolean => seen.size < seen.add(pairOf(row)).size;
  const ordered = order === 'oldest' ? rows : rows.toReversed();
  return (show === 'unsure' ? ordered.filter(isNew) : ordered).slice(0, limit);
}

/** The log is wanted most while the store is down, so it does without the answers then. */
async function answersOf({ parts }: Journal, rows: readonly Row[]): Promise<Map<string | undefined, string>> {
  const ids = new Set(rows.flatMap(({ entryId }) => entryId ?? []));
  const entries = ids.size > 0 && parts.entries.available ? await parts.entries.read([...ids]).catch(() => []) : [];
  return new Map(entries.map((entry) => [entry.id, storedAnswer(entry, LONGEST_ANSWER)]));
}

export async function listDecisions(journal: Journal, filter: Filter): Promise<Listing> {
  const { log, labels, parts } = journal;
  const passing = log.select(VIEWS[filter.show]).sort((a, b) => a.startedAt - b.startedAt);
  const rows = firstOf(passing, filter, ({ pair }) => pair?.key);
  const unsure: Listing['unsure'] = {};
  for (const { pair } of log.select(VIEWS.unsure)) if (pair) unsure[pair.key] = (unsure[pair.key] ?? 0) + 1;
  const answers = await answersOf(journal, rows);
  const clockOffset = clock.now() - performance.now();
  const decisions: LoggedDecision[] = [];
  for (const { startedAt, pair, users: _users, recount: _recount, exactKey: _exactKey, ...row } of rows) {
    const { stored, question, reason, withheld, entryId } = row;
    const served = reason === 'semantic' || withheld === 'error_budget';
    const differences = stored && question ? parts.gate.differences(stored, question, served) : [];
    decisions.push({
      ...row,
      time: Math.round(clockOffset + startedAt),
      differences,
      pairId: pair?.key,
      blocked: pair !== undefined && (await labels.feedbackOn(pair.key).catch(() => undefined)) === 'distinct',
      // A row without its question is one whose texts the log must not show.
      answer: question === undefined ? undefined : answers.get(entryId),
    });
    if (differences.length > 0) await nextTurn();
  }
  return { decisions, unsure };
}

export function mergeListings(listings: readonly Listing[], filter: Filter): DecisionList {
  const times = new Map<string | undefined, number>();
  for (const { unsure } of listings)
    for (const [pairId, count] of Object.entries(unsure)) times.set(pairId, (times.get(pairId) ?? 0) + count);
  // The sort is stable, so rows of one millisecond keep their process's order.
  const oldestFirst = listings
    .flatMap(({ decisions }) => (filter.order === 'oldest' ? decisions : decisions.toReversed()))
    .sort((a, b) => a.time - b.time);
  const rows = firstOf(oldestFirst, filter, ({ pairId }) => pairId);
  const decisions = filter.show === 'unsure' ? rows.map((row) => ({ ...row, times: times.get(row.pairId) })) : rows;
  return { decisions, waiting: times.size };
}
