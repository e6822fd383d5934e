/** @import { FoundEntry } from '../src/proxy/admin/entry-search.js' */
import { admin } from './api.js';
import { button, byId, element, fill, muted, onClick, onSubmit } from './dom.js';
import { moment } from './format.js';
import { RowList } from './row-list.js';
import { choices, refreshAll, state } from './state.js';
import { contextLines, labelled } from './texts.js';

/** @param {FoundEntry} entry */
async function remove(entry) {
  const { deleted } = await admin('invalidate', { id: entry.id });
  list.forget(entry);
  await refreshAll(state.entries);
  return deleted > 0
    ? `Deleted the entry for “${entry.question}”.`
    : 'Nothing was deleted: that entry had already been replaced or removed. If its question is still listed, it still hits.';
}

/** @param {FoundEntry} entry */
function item(entry) {
  const { principal, namespace, model, tags, scope, expiresAt, context, question, answer } = entry;
  const facts = [
    namespace,
    model,
    ...tags,
    `tenant ${principal}`,
    `context ${scope.slice(0, 6)}`,
    `until ${moment(expiresAt)}`,
  ];
  return element(
    'article',
    'item',
    ...contextLines(context),
    labelled('asked', question),
    answer && element('div', 'answers', labelled('answer', answer)),
    element(
      'div',
      'row',
      muted(facts.filter(Boolean).join(' · ')),
      button('Delete', () => remove(entry)),
    ),
  );
}

/** @type {RowList<FoundEntry>} */
const list = new RowList('entries', ({ id }) => id, item);

export const releaseEntries = () => list.release();

export function showEntries() {
  const { value, problem } = state.entries;
  const none = choices.words
    ? `No entry's question has the words “${choices.words}”.`
    : 'No live entry has a question to show.';
  const paused = list.show({
    items: value?.entries,
    problem: state.report.problem ? undefined : problem,
    none,
    whole: !value?.more,
  });
  byId('newer-entries').hidden = !paused;
  fill('entries-count', value?.more && `${value.entries.length} are shown. Add a word to find the others.`);
}

export function setUpEntries() {
  onClick(byId('newer-entries'), releaseEntries);
  onSubmit('search', ({ q = '' }) => {
    choices.words = q.trim();
    state.entries.refresh();
    list.release();
  });
}
