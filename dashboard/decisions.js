/** @import { Receipt } from '../src/audit/feedback.js' */
/** @import { FeedbackVerdict, LoggedDecision } from '../src/library/audit.js' */
import { admin, download } from './api.js';
import { badge, button, byId, element, fill, muted, onClick, tabs } from './dom.js';
import { clock, count, plural } from './format.js';
import { RowList } from './row-list.js';
import { choices, MOST_DECISIONS, refreshAll, state } from './state.js';
import { answerPair, contextLines, labelled, questionPair } from './texts.js';
import { reasonInWords } from './words.js';

const VIEWS = { All: 'all', 'Semantic hits': 'semantic', Refusals: 'refused', 'To review': 'unsure', Wrong: 'wrong' };

/** @type {Record<string, [FeedbackVerdict, string][]>} */
const VERDICTS = {
  hit: [
    ['right', 'Right'],
    ['wrong', 'Wrong'],
  ],
  refusal: [
    ['right', 'Right to refuse'],
    ['needless', 'Should have hit'],
  ],
};

const FINDINGS = /** @type {const} */ ({
  same: ['good', 'A fresh answer agrees'],
  unsure: ['warn', 'Unsure if a fresh answer agrees'],
  different: ['bad', 'A fresh answer differs'],
});

/** @param {Receipt} receipt */
function inWords({ effect, unblocked }) {
  if (unblocked) return 'This pair was blocked. Your verdict has lifted the block, so it can be served again.';
  if (effect === 'blocked') return "This pair is blocked: neither question gets the other's answer.";
  return effect === 'deleted' ? 'The entry that was served is gone.' : 'Your verdict is recorded.';
}

/** @param {LoggedDecision} decision */
function verdictButtons(decision) {
  const { id, status, entryId, pairId, verdict: given } = decision;
  if (!entryId || (status !== 'HIT' && !pairId)) return [];
  return (VERDICTS[status === 'HIT' ? 'hit' : 'refusal'] ?? []).map(([verdict, label]) => {
    const made = button(label, async () => {
      const receipt = await admin('feedback', { id, verdict });
      await refreshAll(state.decisions);
      list.movePast(decision);
      return inWords(receipt);
    });
    made.ariaPressed = String(verdict === given);
    return made;
  });
}

/** @param {LoggedDecision} decision */
function outcome({ status, reason, withheld, entryId }) {
  const why = reasonInWords(reason);
  if (withheld === 'error_budget') return badge('warn', `Held back: ${reasonInWords(withheld)}`);
  const served = status === 'HIT' || status === 'COALESCED';
  if (served) return withheld ? badge('plain', `Would be served: ${why}`) : badge('good', `Served: ${why}`);
  if (entryId) return badge('warn', `${withheld ? 'Would be refused' : 'Refused'}: ${why}`);
  return badge('plain', `Sent to the model: ${why}`);
}

/** @param {LoggedDecision} decision */
function texts({ context, question, stored, differences, comparison, answer }) {
  if (question === undefined) return [muted('The log keeps no text of this request.')];
  return [
    ...contextLines(context),
    ...(stored ? questionPair(stored, question, differences) : [labelled('asked', question)]),
    comparison?.cached === undefined
      ? answer && element('div', 'answers', labelled('cached answer', answer))
      : answerPair(comparison.cached, comparison.fresh ?? ''),
  ];
}

/** @param {LoggedDecision} decision */
function item(decision) {
  const { id, time, reason, namespace, principal, model, similarity, comparison, blocked, times = 1 } = decision;
  const [tone, finding] = comparison ? FINDINGS[comparison.agreement] : [];
  const facts = [
    clock(time),
    namespace,
    model,
    `tenant ${principal}`,
    reason !== 'exact' && similarity !== undefined && `similarity ${similarity.toFixed(3)}`,
    times > 1 && `${count(times)} hits`,
  ];
  const made = element(
    'article',
    'item',
    element(
      'div',
      'row',
      Object.assign(outcome(decision), { title: reason }),
      tone &&
        Object.assign(badge(tone, `${finding}${comparison?.by === 'judge' ? ', says the judge' : ''}`), {
          title: comparison?.why,
        }),
      blocked && reason !== 'reported_wrong' && badge('bad', 'Now blocked'),
    ),
    ...texts(decision),
    element('div', 'row', muted(facts.filter(Boolean).join(' · ')), element('div', 'row', ...verdictButtons(decision))),
  );
  made.dataset.id = id;
  return made;
}

/** @type {RowList<LoggedDecision>} */
const list = new RowList('decisions', ({ id, pairId }) => (choices.view === 'unsure' && pairId) || id, item);

export const releaseDecisions = () => list.release();

export function showDecisions() {
  const { value, problem } = state.decisions;
  const reviewing = choices.view === 'unsure';
  const paused = list.show({
    items: value?.decisions,
    problem: state.report.problem ? undefined : problem,
    none: reviewing ? 'Nothing waits for review.' : 'No such decision is in the log.',
    whole: reviewing || (value?.decisions.length ?? 0) < MOST_DECISIONS,
    newestFirst: !reviewing,
  });
  byId('newer').hidden = !paused;
  if (!value) return;
  const { waiting, decisions } = value;
  const rest = reviewing && waiting > decisions.length ? ` The first ${decisions.length} are shown.` : '';
  fill('waiting', `${plural(waiting, 'pair waits', 'pairs wait')} for review.${rest}`);
}

export function setUpDecisions() {
  tabs('views', VIEWS, (view) => {
    choices.view = view;
    state.decisions.refresh();
    list.release();
  });
  onClick(byId('newer'), releaseDecisions);
  for (const format of ['jsonl', 'csv'])
    onClick(byId(`export-${format}`), () => download(`pairs?format=${format}`, `pairs.${format}`));
}
