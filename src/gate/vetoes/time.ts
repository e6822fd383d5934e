import { isContent, spanOf } from '../../text/term.js';
import { findRival, type Veto } from './veto.js';

const SEQUENCE = /^(?:before|after|during|since|until)$/;

/** Another day, sequence or tense. "Now" is what a question means when it names no time. */
export const time: Veto = {
  reason: 'veto:temporal',
  why: 'they are about different times',
  find(own, other) {
    const sameWords = ![...own.unmatched, ...other.unmatched].some(isContent);
    const past = sameWords && own.pastVerbs > 0 && other.pastVerbs === 0 && /\b(?:was|were|did)\b/i.exec(own.text);
    return (
      own.unmatched.find(({ role, key }) => role === 'time' && key !== 'now') ??
      findRival(own, other, (term, rival) => SEQUENCE.test(term.key) && SEQUENCE.test(rival.key)) ??
      (past ? spanOf(past) : undefined)
    );
  },
};
