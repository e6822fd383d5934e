import { isChiefly, isContent, type Term } from '../../text/term.js';
import { wordTable } from '../../text/word-lists.js';
import { findRival, type Side, type Veto } from './veto.js';

const RIVALS = wordTable('rival qualifiers').map(([, words]) => words);
const RESTRICTION = /^(?:only|except|unless)$/;
const IDLE_ADJECTIVE = /^(?:current|good|new|available)$/;

/** One text is the other with an adjective or a prepositional phrase added. */
function findAddedCondition({ unmatched, terms }: Side, other: Side): Term | undefined {
  if (other.unmatched.length > 0) return undefined;
  return unmatched.find((term, at) => {
    const marked = unmatched[at - 1]?.role === 'link' && unmatched[at - 1]?.index === term.index - 1;
    const modifies = isChiefly(term, 'a') && !IDLE_ADJECTIVE.test(term.key) && isContent(terms[term.index + 1]);
    return term.role === 'word' && ((marked && !term.verb) || modifies);
  });
}

/** Another question word, quantifier, bound or place, or one more condition: "why", "when"; "on the box", "in the box". */
export const qualifiers: Veto = {
  reason: 'veto:qualifier',
  why: 'one text asks something else, or adds a condition',
  find(own, other) {
    const areRivals = (term: Term, rival: Term): boolean => {
      const object = own.terms[term.index + 1];
      const isPlace = term.key === 'on' && rival.key === 'in' && own.unmatched.length === 1 && object?.filler === 'the';
      return isPlace || RIVALS.some((words) => words.includes(term.key) && words.includes(rival.key));
    };
    return (
      findRival(own, other, areRivals) ??
      own.unmatched.find(({ key }) => RESTRICTION.test(key)) ??
      findAddedCondition(own, other)
    );
  },
};
