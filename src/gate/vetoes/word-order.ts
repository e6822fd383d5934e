import { isContent, type Term } from '../../text/term.js';
import { findTraded, MOST_TERMS, type Side, type Veto } from './veto.js';

const NEAR = 3;

/** Whether a term stands in a list, where its place says nothing. */
const isListed = ({ index }: Term, { terms }: Side): boolean =>
  [-1, 1].some((step) => /^(?:and|or|versus)$/.test(terms[index + step]?.key ?? ''));

/** With no word changed, a verb has passed its neighbour: "what eats bats", "what do bats eat". */
function findCrossedVerb(own: Side, other: Side): Term | undefined {
  if ([...own.unmatched, ...other.unmatched].some((term) => isContent(term) || term.role === 'link')) return undefined;
  const twins = [...own.twins].filter(([term]) => isContent(term)).slice(0, MOST_TERMS);
  const crosses = ([x, twinX]: [Term, Term], [y, twinY]: [Term, Term]): boolean => {
    const [here, there] = [y.index - x.index, twinY.index - twinX.index];
    return here * there < 0 && Math.max(Math.abs(here), Math.abs(there)) <= NEAR;
  };
  const acts = ([term, twin]: [Term, Term]): boolean => term.index > 0 && twin.index > 0 && (term.verb || twin.verb);
  return twins.find((verb) => acts(verb) && twins.some((neighbour) => crosses(verb, neighbour)))?.[0];
}

/** Two neighbours have turned round the word between them: "father's sister", "every square a rectangle". */
const findTurned = (own: Side): Term | undefined =>
  [...own.twins].find(([term, twin]) => {
    const next = own.terms[term.index + 1];
    return next?.filler && next.filler === twin.filler && own.twins.get(next)?.index === twin.index - 1;
  })?.[0];

/** Two words in each other's place, or a verb on the other side of its subject, object or time. */
export const wordOrder: Veto = {
  reason: 'veto:order',
  why: 'the same words play other parts',
  find: (own, other) =>
    findTraded(own, other, (term) => isContent(term) && !isListed(term, own)) ??
    findTurned(own) ??
    findCrossedVerb(own, other),
};
