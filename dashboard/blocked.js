/** @import { BlockedPair } from '../src/audit/blocked-pairs.js' */
import { admin } from './api.js';
import { button, element, fill, muted } from './dom.js';
import { count, moment } from './format.js';
import { RowList } from './row-list.js';
import { refreshAll, state } from './state.js';
import { questionPair } from './texts.js';

/** @param {BlockedPair} pair */
async function lift(pair) {
  const { unblocked } = await admin('unblock', { pairId: pair.pairId });
  list.forget(pair);
  await refreshAll(state.blocked);
  return unblocked ? 'The block is lifted, so this pair can be served again.' : 'That block had already been lifted.';
}

/** @param {BlockedPair} pair */
function item(pair) {
  const { a, b, principal, time } = pair;
  return element(
    'article',
    'item',
    ...(a && b ? questionPair(a, b, []) : [muted('The log kept no text of this pair.')]),
    element(
      'div',
      'row',
      muted(`${moment(time)} · tenant ${principal}`),
      button('Unblock', () => lift(pair)),
    ),
  );
}

/** @type {RowList<BlockedPair>} */
const list = new RowList('blocked', ({ pairId }) => pairId, item);

export const releaseBlocked = () => list.release();

export function showBlocked() {
  const { value, problem } = state.blocked;
  const { pairs, total = 0 } = value ?? {};
  const whole = total === (pairs?.length ?? 0);
  const none = 'None. Marking a hit Wrong blocks its pair of questions.';
  list.show({ items: pairs, problem: state.report.problem ? undefined : problem, none, whole });
  fill('blocked-count', pairs && !whole && `The latest ${pairs.length} of ${count(total)}`);
}
