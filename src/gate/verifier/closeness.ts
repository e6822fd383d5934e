import { isChiefly, isContent, isManner, type Reading, type Term } from '../../text/term.js';
import type { Comparison } from '../gate.js';
import { wordSet } from '../grammar.js';
import { inOneSlot, type Matching, mirrored } from '../match.js';
import { moodOf } from './mood.js';
import { lemmaOf, type Relations } from './relations.js';
import { asksWhichOfShared } from './strays.js';

const MOST_WORDS = 4;
/** Words that frame a request and say nothing of its subject. */
const FRAMING = wordSet(`
  way step process method help need want like wish know tell wonder curious question get have do go use make take
  happen mean find look see show thing people kind type sort exactly really just actually okay possible`);
const PLAIN_LINKS = wordSet('of for in into on at with using about to from by as like up');
const DECISIVE = wordSet('must if someone');
const DOING = wordSet('make take do use');
const ASKS_HOW = wordSet('how what explain keywords');
const YES_OR_NO = wordSet('whether can modal request keywords');

export const isSubstantial = (term: Term): boolean => isContent(term) && !FRAMING.has(term.key);

/** What `strict` asks of any pair, and `balanced` of instructions: few words changed, and each of them either restated in the other text or mere framing. */
export function isCloseRewording({ matching, order, alignment }: Comparison, relations: Relations): boolean {
  const { a, b } = matching;
  const { strayA, strayB } = alignment;
  // A statement has no question word to anchor it, so its order carries more of its sense.
  if (isStatement(a) && isStatement(b) && order.tangled.length > 0) return false;
  if (strayA.some((x) => strayB.some((y) => relations.language.listsNeighbours(lemmaOf(x), lemmaOf(y))))) return false;
  return isCloseFrom(strayA, strayB, matching, relations) && isCloseFrom(strayB, strayA, mirrored(matching), relations);
}

const isStatement = (reading: Reading): boolean => moodOf(reading) === 'statement' && !reading.text.includes('?');

function isCloseFrom(own: Term[], others: Term[], side: Matching, relations: Relations): boolean {
  const { a, b } = side;
  const reports = isStatement(a) && a.terms[0]?.role === 'person' && a.terms.length > 2;
  if (reports && !(isStatement(b) && b.terms[0]?.role === 'person')) return false;
  if (asksOtherwise(side) || own.some(({ key }) => key === 'remind' || key === 'let')) return false;
  if (own.some((term) => (term.role === 'link' && !PLAIN_LINKS.has(term.key)) || pointsAt(term))) return false;
  if (additions(own, others, side).length > 0) return false;
  // "accepting the offer" says more than "about the offer", however akin the two words are.
  const standsForLink = (term: Term): boolean =>
    !others.some(isContent) &&
    term.entry?.form === 'ing' &&
    others.some((other) => other.role === 'link' && inOneSlot(term, other, side));
  const words = own.filter((term) => isSubstantial(term) || DECISIVE.has(term.key) || isStranded(term, a));
  return (
    words.length <= MOST_WORDS && words.every((term) => relations.isRestated(term, a, b)) && !words.some(standsForLink)
  );
}

/** The kind of question differs, or what it asks for, or whom it asks about. */
function asksOtherwise(side: Matching): boolean {
  const { a, b, partners } = side;
  const [own, other] = [moodOf(a), moodOf(b)];
  if (own === 'whether') return !YES_OR_NO.has(other);
  if (own === 'how') return !ASKS_HOW.has(other);
  if (own === 'can') return other === 'request';
  if (own === 'what' && other === 'command' && DOING.has(b.terms[0]?.key ?? '')) return true;
  const which = a.terms.find((term) => asksWhichOfShared(term, side));
  const twin = which && partners.get(a.terms[which.index + 1] as Term);
  // "What currencies can I change?" is not "I want to change currencies".
  return twin !== undefined && (other === 'how' || b.terms.slice(0, twin.index).some(({ key }) => key === 'to'));
}

/** A shared negation with nothing shared after it: "I can't withdraw cash", "a withdrawal that I didn't make". */
export function deniesOtherwise({ a, b, pairs, partners }: Matching): boolean {
  return pairs.some((pair) => {
    if (pair.a.role !== 'negation') return false;
    const denied = (negation: Term, { terms }: Reading): Term[] => terms.slice(negation.index + 1, negation.index + 5);
    return !denied(pair.a, a).some((term) => isContent(term) && denied(pair.b, b).includes(partners.get(term) as Term));
  });
}

/** One word stands for another and nothing else has changed, which is how most near misses look. */
export function isLoneSwap({ matching, alignment: { strayA, strayB } }: Comparison): boolean {
  const [x, y] = [strayA[0], strayB[0]];
  return (
    strayA.length === 1 &&
    strayB.length === 1 &&
    isContent(x) &&
    isContent(y) &&
    inOneSlot(x as Term, y as Term, matching)
  );
}

/** A preposition with no object is what the question asks about: "what is it for?" */
const isStranded = ({ role, key, index }: Term, { terms }: Reading): boolean =>
  role === 'link' && key !== 'up' && key !== 'like' && terms[index + 1]?.pause !== '';

const pointsAt = ({ role, key }: Term): boolean => (role === 'scope' && /^th(?:is|at)$/.test(key)) || key === 'will';

/** Nouns and adverbs that one text attaches to what both say, with nothing in their place: "the kitchen light", "the light". */
export function additions(own: Term[], others: Term[], { a, partners }: Matching): Term[] {
  if (others.some((term) => isSubstantial(term) || term.key.startsWith('how '))) return [];
  const isShared = (term: Term | undefined): boolean => term !== undefined && partners.has(term) && isContent(term);
  return own.filter((term) => {
    if (isSubstantial(term) && isManner(term)) return true;
    if (!isSubstantial(term) || !isChiefly(term, 'n') || term.verb) return false;
    const [previous, next] = [a.terms[term.index - 1], a.terms[term.index + 1]];
    const precedes = isShared(next) && !next?.verb && !next?.pause && /^(?:'s)?$/.test(next?.filler ?? '');
    const follows = isShared(previous) && !previous?.verb && !term.pause && !term.filler;
    return precedes || follows;
  });
}
