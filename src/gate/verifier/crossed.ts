import { hasArticle, isChiefly, isContent, type Reading, type Term } from '../../text/term.js';
import { markerOf } from '../exchange.js';
import { wordSet } from '../grammar.js';
import { flipped, type Matching, mirrored, type Pair } from '../match.js';
import { type Block, isPassive } from '../order.js';

const SETTINGS = wordSet('in on with using');
const DIRECTED = wordSet('to from into by');

/** Every two blocks that stand in one order in the first text, and in the other in the second. */
export function crossings(blocks: Block[]): [Block, Block][] {
  return blocks.flatMap((x, at) =>
    blocks.slice(at + 1).flatMap((y): [Block, Block][] => (y.rank < x.rank ? [[x, y]] : [])),
  );
}

/** Whether two terms that have crossed may also have traded parts. `p` comes first in the first text. */
export function mayHaveTraded(p: Pair, q: Pair, matching: Matching): boolean {
  if (isRescoped(p, q, matching) || isRescoped(q, p, matching)) return true;
  if (!isContent(p.a) || !isContent(q.a)) return p.a.role === 'link' && isStranded(p, q, matching);
  if (isTurnedCompound(p, q) || isReattached(p, q, matching) || isReattached(q, p, matching)) return true;
  if (hasBecomeModifier(p, q, matching) || hasBecomeModifier(flipped(q), flipped(p), mirrored(matching))) return true;
  // "my father's sister" against "my sister's father".
  if (q.a.filler === "'s" && p.b.filler === "'s") return true;
  // "book a test" against "test a book".
  if (p.a.verb && q.b.verb && hasArticle(q.a) && hasArticle(p.b)) return true;
  if (isAnchored(p, matching) || isAnchored(q, matching)) return false;
  if (p.a.role === 'word' || p.a.role !== q.a.role) return areAroundVerb(p, q, matching);
  // A name may move freely where it only sets the scene, as in "in Python".
  const isSetting = (pair: Pair): boolean => markersOf(pair, matching).some((marker) => SETTINGS.has(marker));
  return p.a.role !== 'name' || isSetting(p) === isSetting(q);
}

const markersOf = (pair: Pair, { a, b }: Matching): string[] => [markerOf(pair.a, a) ?? '', markerOf(pair.b, b) ?? ''];
const touches = (left: Term, right: Term): boolean => left.index + 1 === right.index && !right.pause && !right.filler;
const isThing = ({ a, b }: Pair): boolean => !a.verb && !b.verb && (a.role === 'name' || isChiefly(a, 'n'));
const mayBeThing = ({ a, b }: Pair): boolean =>
  a.role === 'name' || (a.word === b.word && /n/.test(a.entry?.parts ?? ''));

/** It has kept its preposition or, if it is a number, the thing that it counts. */
function isAnchored(pair: Pair, matching: Matching): boolean {
  const [was, is] = markersOf(pair, matching);
  const counted = matching.a.terms[pair.a.index + 1];
  const counts = pair.a.role === 'number' && isContent(counted);
  return (counts && counted?.key === matching.b.terms[pair.b.index + 1]?.key) || (was !== '' && was === is);
}

/** "only" and "not" govern what follows them, except that a question may put "not" before its subject. */
function isRescoped(operator: Pair, other: Pair, { a, b }: Matching): boolean {
  if (operator.a.key !== 'only' && operator.a.role !== 'negation') return false;
  const inverted = (term: Term, { terms }: Reading): boolean =>
    terms.slice(0, term.index).every(({ role }) => role === 'ask' || role === 'modal') && term.index > 0;
  const adjacent = operator.a.index + 1 === other.a.index || operator.b.index + 1 === other.b.index;
  return adjacent && (operator.a.key === 'only' || !(inverted(operator.a, a) || inverted(operator.b, b)));
}

/** "what can I swap for butter" against "what can I swap butter for". */
function isStranded(link: Pair, object: Pair, { b }: Matching): boolean {
  return link.a.index + 1 === object.a.index && !isContent(b.terms[link.b.index + 1]) && isContent(object.a);
}

/** "milk chocolate" against "chocolate milk". */
function isTurnedCompound(p: Pair, q: Pair): boolean {
  const turned = touches(p.a, q.a) && touches(q.b, p.b) && p.a.role === q.a.role;
  return turned && [p, q].every((pair) => pair.a.word === pair.b.word && isThing(pair));
}

/** Where or how an order is to be done, turned into which thing it is done to: "send the file to sales", "the sales file". */
function hasBecomeModifier(object: Pair, other: Pair, { a, b, partners }: Matching): boolean {
  const verb = a.terms.find((term) => term.verb && term.index < object.a.index);
  if (!verb || !partners.has(verb) || !mayBeThing(object) || !touches(other.b, object.b)) return false;
  const resultative =
    touches(object.a, other.a) && /[ar]/.test(other.a.entry?.parts ?? '') && object.a.filler === other.b.filler;
  return resultative || (DIRECTED.has(markerOf(other.a, a) ?? '') && markerOf(other.b, b) === undefined);
}

/** An adjective that describes one shared noun here and another there. */
function isReattached(modifier: Pair, noun: Pair, { a, b, partners }: Matching): boolean {
  const [here, there] = [a.terms[modifier.a.index + 1], b.terms[modifier.b.index + 1]];
  if (!here || !there || !isChiefly(modifier.a, 'a') || !isThing(noun)) return false;
  const attached = touches(modifier.a, here) && touches(modifier.b, there);
  return attached && partners.has(here) && partners.has(there) && partners.get(here) !== there;
}

/** Subject and object have changed sides of a verb, and the voice has not changed with them. */
function areAroundVerb(p: Pair, q: Pair, { a, b }: Matching): boolean {
  const voice = (left: Term, right: Term, reading: Reading): string | undefined => {
    const between = reading.terms.slice(left.index + 1, right.index + 1);
    const verbs = between.filter((term) => term !== right && term.entry?.parts.includes('v') && term.role === 'word');
    if (verbs.length === 0 || between.some(({ pause }) => pause)) return undefined;
    return verbs.some((verb) => isPassive(verb, reading) && between.some(({ key }) => key === 'by'))
      ? 'passive'
      : 'active';
  };
  const here = [p, q].every(mayBeThing) ? voice(p.a, q.a, a) : undefined;
  return here !== undefined && here === voice(q.b, p.b, b);
}
