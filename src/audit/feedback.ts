import { z } from 'zod';
import { VetocacheError } from '../core/errors.js';
import type { Row } from './decision-log.js';
import type { Journal } from './journal.js';

export const feedbackRequest = z.strictObject({
  id: z.string().trim().min(1).max(100),
  verdict: z.enum(['right', 'wrong', 'needless']),
});

export type Feedback = z.output<typeof feedbackRequest>;

/** `blocked`: the pair is never served again. `deleted`: an exact hit's entry is gone. `noted`: only recorded. */
export type FeedbackEffect = 'blocked' | 'deleted' | 'noted';

export interface Receipt {
  effect: FeedbackEffect;
  /** Present if the verdict lifted a block. */
  unblocked?: true;
}

/** `reviewed` names a pair that stood in the queue for review, where one verdict decides all of its hits. */
export type Taken = Receipt & { reviewed?: string | undefined };

function objection({ status, reason, pair }: Row, verdict: Feedback['verdict']): string | undefined {
  if (status === 'HIT')
    return verdict === 'needless' ? 'that was a hit, which is either "right" or "wrong"' : undefined;
  if (!pair) return `that was ${status} (${reason}), in which no entry was served or refused`;
  return verdict === 'wrong' ? 'that was a refusal, which is either "right" or "needless"' : undefined;
}

async function record(row: Row, verdict: Feedback['verdict']): Promise<void> {
  row.verdict = verdict;
  // People report the hits that are wrong, so only a verdict on a hit that was drawn at random moves the rate.
  await row.recount?.(verdict === 'wrong' ? 'different' : 'same');
}

/** Nothing, if this process does not know the decision. Throws `INVALID_REQUEST` and `STORE_UNAVAILABLE`. */
export async function takeFeedback(journal: Journal, { id, verdict }: Feedback): Promise<Taken | undefined> {
  const [row] = journal.log.select((logged) => logged.id === id);
  if (!row) return undefined;
  const fault = objection(row, verdict);
  if (fault) throw new VetocacheError('INVALID_REQUEST', fault);

  const taken: Taken = { effect: 'noted' };
  if (row.pair) {
    const distinct = verdict === (row.status === 'HIT' ? 'wrong' : 'right');
    if (distinct) taken.effect = 'blocked';
    else if ((await journal.labels.feedbackOn(row.pair.key)) === 'distinct') taken.unblocked = true;
    await journal.labels.keepFeedback(row.pair, distinct ? 'distinct' : 'reuse');
    if (row.comparison?.agreement === 'unsure') taken.reviewed = row.pair.key;
  } else if (verdict === 'wrong') {
    await journal.parts.entries.invalidate({ ids: [row.entryId as string] });
    taken.effect = 'deleted';
  }
  journal.verdicts[verdict]++;
  await record(row, verdict);
  return taken;
}

/** Gives the verdict to each of this process's unsure hits on a pair. */
export async function reviewPair({ log }: Journal, key: string, verdict: Feedback['verdict']): Promise<void> {
  const rows = log.select(({ pair, comparison }) => pair?.key === key && comparison?.agreement === 'unsure');
  for (const row of rows) if (row.verdict !== verdict) await record(row, verdict);
}
