/** @import { Overview } from '../src/proxy/admin/routes.js' */
import { admin } from './api.js';
import { badge, button, element, empty, fill, muted } from './dom.js';
import { count, percent } from './format.js';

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

/** @type {(report: Overview, refresh: () => Promise<void>) => void} */
export function showNamespaces({ namespaces, errorBudget }, refresh) {
  const measured = namespaces.filter(({ falseHits }) => falseHits.n > 0);
  const shown = measured.filter(({ overBudget }, at) => overBudget || at < MOST_SHOWN);
  const end = Math.min(1, 1.1 * Math.max(errorBudget ?? 0, ...shown.map(({ falseHits }) => falseHits.high)));
  const rows = shown.map(({ namespace, falseHits, overBudget }) => {
    const { value, low, high, k, n, unsure } = falseHits;
    const resume = () => admin('resume', { namespace }).then(refresh);
    return element(
      'div',
      'item',
      element(
        'div',
        'row',
        element('b', '', namespace),
        overBudget && badge('bad', 'over budget: exact only'),
        overBudget && button('Resume', resume),
      ),
      scale(falseHits, errorBudget, end),
      muted(
        `${percent(value)} (${percent(low)} to ${percent(high)}): ${count(k)} of ${count(n)}, ${count(unsure)} unsure`,
      ),
    );
  });
  const budget =
    errorBudget === null ? 'No audit.errorBudget is set.' : `The dotted line is the budget, ${percent(errorBudget)}.`;
  const others = measured.length > shown.length ? ` ${measured.length - shown.length} more are in /admin/report.` : '';
  fill(
    'namespaces',
    ...rows,
    rows.length === 0 ? empty('No semantic hit has been compared yet.') : muted(budget + others),
  );
}
