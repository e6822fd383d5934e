/** @import { PairExplanation } from '../src/library/explain.js' */
import { admin } from './api.js';
import { byId, element, fill, muted, onSubmit } from './dom.js';
import { markedPair, questionPair } from './texts.js';

/** A verdict is about the texts as they were sent, so an edit outdates it, even one that is still on its way. */
let edits = 0;

/** @param {Record<string, string>} prompts */
async function showExplanation(prompts) {
  fill('explanation');
  const asked = edits;
  /** @type {PairExplanation} */
  const { serve, reason, summary, similarity, questions, surroundings, differences } = await admin('explain', prompts);
  if (asked !== edits) return;
  const texts = surroundings
    ? markedPair(['cached', 'asked'], ...surroundings)
    : questionPair(...questions, differences);
  fill(
    'explanation',
    element('p', `banner ${serve ? 'good' : 'warn'}`, summary),
    ...texts,
    muted(
      `The questions' similarity is ${similarity.toFixed(3)}. X-Cache-Reason would be `,
      element('code', '', reason),
      '.',
    ),
  );
}

export function setUpExplanation() {
  onSubmit('try', showExplanation);
  byId('try').addEventListener('input', () => {
    edits++;
    fill('explanation');
  });
}
