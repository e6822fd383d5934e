/** @import { FeedbackVerdict, LoggedDecision } from '../src/library/audit.js' */
import { admin } from './api.js';
import { badge, button, byId, element, empty, fill, muted, tabs } from './dom.js';
import { clock } from './format.js';
import { answerPair, labelled, questionPair } from './texts.js';

const VIEWS = { All: 'all', 'Semantic hits': 'semantic', Refusals: 'refused', 'To review': 'unsure', Wrong: 'wrong' };
const TONES = /** @type {const} */ ({ same: 'good', unsure: 'warn', different: 'bad' });
const EFFECTS = { blocked: 'This pair is blocked.', deleted: 'The entry is deleted.', noted: 'Noted.' };

let view = VIEWS.All;

/** @param {LoggedDecision} decision */
function verdictButtons({ id, status, entryId, verdict: given }) {
  if (!entryId) return [];
  /** @type {[string, FeedbackVerdict][]} */
  const choices = [['Right', 'right'], status === 'HIT' ? ['Wrong', 'wrong'] : ['Needless', 'needless']];
  const receipt = element('span', '');
  const buttons = choices.map(([label, verdict]) => {
    const made = button(label, async () => {
      /** @type {{ effect: keyof typeof EFFECTS }} */
      const { effect } = await admin('feedback', { id, verdict });
      for (const each of buttons) each.ariaPressed = String(each === made);
      receipt.replaceChildren(muted(EFFECTS[effect]));
    });
    made.ariaPressed = String(verdict === given);
    return made;
  });
  return [receipt, ...buttons];
}

/** @param {LoggedDecision} decision */
function item(decision) {
  const { id, time, status, reason, withheld, namespace, similarity, question, stored, comparison } = decision;
  const facts = [
    clock(time),
    namespace,
    reason !== 'exact' && similarity !== undefined && `cosine ${similarity.toFixed(3)}`,
  ];
  const made = element(
    'article',
    'item',
    element(
      'div',
      'row',
      badge(status === 'HIT' ? 'good' : decision.entryId ? 'warn' : 'plain', `${status} ${reason}`),
      withheld && status === 'HIT' && badge('plain', `not served: ${withheld}`),
      comparison &&
        Object.assign(badge(TONES[comparison.agreement], `answers: ${comparison.agreement}`), {
          title: comparison.why,
        }),
      muted(facts.filter(Boolean).join(' · ')),
      element('div', 'row', ...verdictButtons(decision)),
    ),
    ...(stored && question
      ? questionPair(stored, question, decision.differences)
      : [question && labelled('asked', question)]),
    comparison?.cached !== undefined && answerPair(comparison.cached, comparison.fresh ?? ''),
  );
  made.dataset.id = id;
  return made;
}

/** The list holds still while it is being read or used, so that a click never lands on another row. */
function inUse() {
  const list = byId('decisions');
  return list.querySelector('.item') !== null && (list.matches(':hover, :has(:focus-visible)') || list.scrollTop > 0);
}

export async function showDecisions(force = false) {
  if (!force && inUse()) return;
  const asked = view;
  /** @type {{ decisions: LoggedDecision[] }} */
  const { decisions } = await admin(`decisions?show=${asked}&limit=30`);
  if (asked !== view || (!force && inUse())) return;
  fill('decisions', ...decisions.map(item), decisions.length === 0 && empty('No such decision is in the log.'));
  byId('decisions').scrollTop = 0;
}

export function setUpDecisions() {
  tabs('views', VIEWS, (chosen) => {
    view = chosen;
    return showDecisions(true);
  });
}
