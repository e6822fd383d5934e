import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { clock } from '../core/clock.js';
import { isInexactHit } from '../core/reasons.js';
import type { Difference } from '../gate/verdict.js';
import type { Row } from './decision-log.js';
import type { Journal } from './journal.js';

const VIEWS = {
  all: () => true,
  semantic: ({ reason }) => isInexactHit(reason),
  refused: ({ status, pair }) => status !== 'HIT' && pair !== undefined,
  unsure: ({ pair, comparison, verdict }) => pair !== undefined && !verdict && comparison?.agreement === 'unsure',
  wrong: ({ pair, comparison, verdict }) =>
    verdict ? verdict === 'wrong' : pair !== undefined && comparison?.agreement === 'different',
} satisfies Record<string, (row: Row) => boolean>;

export const decisionFilter = z.strictObject({
  /** `unsure` is the queue for review. */
  show: z.enum(['all', 'semantic', 'refused', 'unsure', 'wrong']).default('all'),
  limit: z.int().min(1).max(500).default(50),
});

export type DecisionFilter = z.input<typeof decisionFilter>;

/** What the cache decided for one request. Where `withheld` is set, the request went to the model all the same. */
export interface LoggedDecision extends Omit<Row, 'startedAt' | 'users' | 'pair' | 'recount'> {
  /** In epoch milliseconds. */
  time: number;
  /** Between `stored` and `question`. */
  differences: Difference[];
}

/** This process's latest decisions that pass the filter, newest first. */
export async function listDecisions(
  { log, parts }: Journal,
  { show, limit }: z.output<typeof decisionFilter>,
): Promise<LoggedDecision[]> {
  const rows = log.select(VIEWS[show]).sort((a, b) => b.startedAt - a.startedAt);
  const clockOffset = clock.now() - performance.now();
  const listed: LoggedDecision[] = [];
  for (const { startedAt, users: _users, pair: _pair, recount: _recount, ...row } of rows.slice(0, limit)) {
    const { stored, question, reason, withheld } = row;
    const served = reason === 'semantic' || withheld === 'error_budget';
    const differences = stored && question ? parts.gate.differences(stored, question, served) : [];
    listed.push({ ...row, time: Math.round(clockOffset + startedAt), differences });
    if (differences.length > 0) await nextTurn();
  }
  return listed;
}
