/** @import { Overview } from '../src/proxy/admin/routes.js' */
import { badge, element, empty, fill, muted } from './dom.js';
import { count, percent, plural } from './format.js';

const MOST_SHOWN = 8;

/** @typedef {Overview['consensus'][number]} Scope */

/** @type {Record<Scope['state'], [tone: 'good' | 'warn' | 'plain', label: string]>} */
const STATES = {
  serving: ['good', 'serving'],
  measuring: ['plain', 'measuring'],
  suspended: ['warn', 'suspended'],
  needs_consent: ['warn', 'measuring only'],
};

/** @param {Scope} scope */
function outlook({ state, moreRequests }) {
  if (state === 'serving') return 'A few of its hits still go to the model, as a check.';
  if (state === 'suspended') return 'It would take over 3% of the requests of one answer.';
  if (state === 'needs_consent') return 'One answer has over 90% of the requests. Set the option consensus to serve.';
  return moreRequests === null
    ? 'So far it errs too often to meet the budget.'
    : `Its proof needs about ${plural(moreRequests, 'more request')}.`;
}

/** @param {Overview} report */
export function showConsensus({ consensus }) {
  const rows = consensus.slice(0, MOST_SHOWN).map((scope) => {
    const { namespace, model, state, rule, k, n, bound, errorBudget } = scope;
    const name = element('b', '', [namespace, model].filter(Boolean).join(', '));
    return element(
      'div',
      'item',
      element('div', 'row', name, element('code', '', scope.scope.slice(0, 8)), badge(...STATES[state])),
      element('p', '', `The rule “${rule}” was wrong in ${count(k)} of ${plural(n, 'trial')}.`),
      muted(`Its error is at most ${percent(bound)}, and the budget is ${percent(errorBudget)}. ${outlook(scope)}`),
    );
  });
  const others = consensus.length - rows.length;
  fill(
    'consensus',
    ...rows,
    others > 0 && muted(`${others} more are in /admin/report.`),
    rows.length === 0 && empty('No group of similar questions has yet kept getting the same answer.'),
  );
}
