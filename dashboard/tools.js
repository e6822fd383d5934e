/** @import { PairExplanation } from '../src/library/explain.js' */
/** @import { FoundEntry } from '../src/proxy/admin/entry-search.js' */
import { admin, download } from './api.js';
import { attempt, badge, button, byId, element, empty, fill, muted, onSubmit } from './dom.js';
import { moment } from './format.js';
import { labelled, questionPair } from './texts.js';

/** @param {FoundEntry} entry */
function entryItem({ id, principal, namespace, model, tags, expiresAt, question, answer }) {
  const facts = [namespace, model, ...tags, principal, `until ${moment(expiresAt)}`].filter(Boolean).join(' · ');
  const remove = () => admin('invalidate', { id }).then(() => made.remove());
  /** @type {HTMLElement} */
  const made = element(
    'article',
    'item',
    element('div', 'row', muted(facts), button('Delete', remove)),
    labelled('asked', question),
    answer && labelled('answer', answer),
  );
  return made;
}

/** @param {Record<string, string>} fields */
export async function showEntries(fields) {
  /** @type {{ entries: FoundEntry[], more: boolean }} */
  const { entries, more } = await admin(`entries?${new URLSearchParams(fields)}`);
  fill(
    'entries',
    ...entries.map(entryItem),
    more && empty('There are more. Add a word to narrow the search.'),
    entries.length === 0 && empty('No entry was found.'),
  );
}

/** @param {Record<string, string>} prompts */
async function showExplanation(prompts) {
  /** @type {PairExplanation} */
  const { serve, reason, similarity, questions, why, differences } = await admin('explain', prompts);
  const verdict = badge(serve ? 'good' : 'warn', `${serve ? 'Served' : 'Not served'}: ${reason}`);
  const explained = differences.map(({ a, b, why }) =>
    muted(`${a?.text ?? '(nothing)'} → ${b?.text ?? '(nothing)'}: ${why}`),
  );
  const heading = element('div', 'row', verdict, muted(`cosine ${similarity.toFixed(3)}; ${why}`));
  fill('explanation', element('div', 'item', heading, ...questionPair(...questions, differences), ...explained));
}

export function setUpTools() {
  onSubmit('search', showEntries);
  onSubmit('try', showExplanation);
  for (const format of ['jsonl', 'csv']) {
    const control = /** @type {HTMLButtonElement} */ (byId(`export-${format}`));
    control.addEventListener('click', () =>
      attempt(control, () => download(`pairs?format=${format}`, `pairs.${format}`)),
    );
  }
}
