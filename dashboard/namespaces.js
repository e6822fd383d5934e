/** @import { Overview } from '../src/proxy/admin/routes.js' */
import { admin } from './api.js';
import { badge, button, element, empty, fill, muted } from './dom.js';
import { count, falseShare, percent, sum } from './format.js';
import { refreshAll } from './state.js';

const MOST_SHOWN = 8;

/** @type {(rate: Overview['falseHits'], budget: number | null, end: number) => HTMLElement} */
function scale({ value, low, high, worstCase }, budget, end) {
  /** @type {(className: string, from: number, to?: number) => HTMLElement} */
  const mark = (className, from, to = from) => {
    const made = element('div', className);
    made.style.left = `${(100 * from) / end}%`;
    made.style.width = `${(100 * (Math.min(to, end) - from)) / end}%`;
    return made;
  };
  const marks = [mark('worst-case', low, worstCase), mark('interval', low, high), mark('estimate', value ?? 0)];
  return element('div', 'scale', ...marks, budget !== null && mark('budget', budget));
}

/** @param {string} namespace */
async function resume(namespace) {
  const { resumed } = await admin('resume', { namespace });
  await refreshAll();
  return resumed ? `“${namespace}” serves semantic hits again.` : `“${namespace}” had already recovered.`;
}

/** Why the namespaces do not add up to the tile, where they do not. @param {Overview} report */
function reconciliation({ namespaces, falseHits: tile }) {
  const k = sum(namespaces.map(({ falseHits }) => falseHits.k));
  const n = sum(namespaces.map(({ falseHits }) => falseHits.n));
  if (k === tile.k && n === tile.n) return undefined;
  const cause =
    n > tile.n
      ? 'these also count the hits that were held back while a namespace was over its budget'
      : 'only the most recently measured namespaces are followed';
  return muted(
    `Together: ${count(k)} of ${count(n)}. The tile at the top says ${count(tile.k)} of ${count(tile.n)}, because ${cause}.`,
  );
}

/** @param {Overview} report */
export function showNamespaces(report) {
  const { namespaces, errorBudget } = report;
  const measured = namespaces.filter(({ falseHits, overBudget }) => overBudget || falseHits.n > 0);
  const shown = measured.filter(({ overBudget }, at) => overBudget || at < MOST_SHOWN);
  const end = Math.min(1, 1.1 * Math.max(errorBudget ?? 0, ...shown.map(({ falseHits }) => falseHits.high)));
  const rows = shown.map(({ namespace, falseHits, overBudget }) => {
    const { k, n, unsure } = falseHits;
    const share = unsure === n ? 'Not known yet' : falseShare(falseHits);
    return element(
      'div',
      'item',
      element(
        'div',
        'row',
        element('b', '', namespace),
        overBudget && badge('bad', 'over budget: exact repeats only'),
        overBudget && button('Resume', () => resume(namespace)),
      ),
      unsure < n && scale(falseHits, errorBudget, end),
      muted(`${share}: ${count(k)} wrong of ${count(n)}`, unsure > 0 && `; ${count(unsure)} unsure`),
    );
  });
  const budget =
    errorBudget === null ? 'No audit.errorBudget is set.' : `The dotted line is the budget, ${percent(errorBudget)}.`;
  const others = measured.length > shown.length ? ` ${measured.length - shown.length} more are in /admin/report.` : '';
  fill(
    'namespaces',
    ...rows,
    rows.length === 0
      ? empty('No semantic hit has been compared yet.')
      : muted(`The bar is the 95% interval. ${budget}${others}`),
    reconciliation(report),
  );
}
