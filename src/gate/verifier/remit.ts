import type { Comparison } from '../gate.js';
import { DEFINING, wordSet } from '../grammar.js';
import { isDefining, type Matching, mirrored, type Pair } from '../match.js';
import { isPassive, type Order } from '../order.js';
import { isChiefly, isContent, type Reading, type Term } from '../term.js';
import { crossings, mayHaveTraded } from './crossed.js';
import { moodOf, ordersWhatOtherMentions } from './mood.js';
import type { Relations } from './relations.js';
import { areRivals, isIndispensable } from './strays.js';

const MOST_STRAYS = 12;
const MOST_BLOCKS = 6;
const MOST_FORMS = 6;
/** In a longer text, the verifier's view of a move is too narrow. */
const MOST_TERMS_IF_MOVED = 12;
const FEWEST_SHARED_FOR_STYLE = 4;
const STYLISTIC = wordSet('in of for to your our');
const MOST_WORDS_IF_CLOSE = 4;
/** Words that frame a request and say nothing of its subject. */
const FRAMING = wordSet(`
  way step process method help need want like wish know tell wonder curious question get have do go use make take
  happen mean find look see show thing people kind type sort exactly really just actually okay possible`);

const isSubstantial = (term: Term): boolean => isContent(term) && !FRAMING.has(term.key);

/** Whether the verifier may be asked at all. It judges rewording in English prose, and nothing that must be exact. */
export function isWithinRemit(comparison: Comparison, { language }: Relations): boolean {
  const { matching, order, alignment } = comparison;
  const { a, b, pairs } = matching;
  const { strayA, strayB, doubtful } = alignment;
  if (a.surfaceOnly || b.surfaceOnly || !pairs.some((pair) => isContent(pair.a))) return false;
  if (Math.max(strayA.length, strayB.length) > MOST_STRAYS || doubtful.length > MOST_FORMS) return false;
  const onBothSides = (test: (term: Term) => boolean): boolean => strayA.some(test) && strayB.some(test);
  const reversed = mirrored(matching);
  return !(
    differsInGrammarAlone(comparison) ||
    strayA.some((term) => isIndispensable(term, strayB, matching, language)) ||
    strayB.some((term) => isIndispensable(term, strayA, reversed, language)) ||
    strayA.some((x) => strayB.some((y) => areRivals(x, y, matching))) ||
    onBothSides(({ fixed }) => fixed) ||
    ((a.code || b.code) && onBothSides((term) => isChiefly(term, 'n') && !term.verb)) ||
    (isDefining(a) && isDefining(b) && onBothSides((term) => isSubstantial(term) && !DEFINING.has(term.key))) ||
    [matching, reversed].some(ordersWhatOtherMentions) ||
    doubtful.some((pair) => isTellingForm(pair, matching)) ||
    pairs.some((pair) => hasChangedPart(pair, matching)) ||
    isTooTangled(order, matching)
  );
}

/** `strict` asks for more: few words changed, and each of them either restated in the other text or mere framing. */
export function isCloseRewording({ matching, order, alignment }: Comparison, relations: Relations): boolean {
  const { a, b } = matching;
  const restated = (strays: Term[], own: Reading, other: Reading): boolean => {
    const words = strays.filter(isSubstantial);
    return words.length <= MOST_WORDS_IF_CLOSE && words.every((term) => relations.isRestated(term, own, other));
  };
  const statements = [a, b].filter((reading) => moodOf(reading) === 'statement' && !reading.text.includes('?')).length;
  // A statement has no question word to anchor it, so its order carries more of its sense.
  if (statements === 2 && order.tangled.length > 0) return false;
  if (statements === 1 && [a, b].some(({ terms }) => terms[0]?.role === 'person' && terms.length > 2)) return false;
  const { strayA, strayB } = alignment;
  if (narrowsCompound(strayA, strayB, matching) || narrowsCompound(strayB, strayA, mirrored(matching))) return false;
  return restated(strayA, a, b) && restated(strayB, b, a);
}

/** A noun added to a shared one, with nothing in its place: "bond coupon yield" against "bond yield". */
function narrowsCompound(own: Term[], others: Term[], { a, partners }: Matching): boolean {
  const narrows = (term: Term): boolean => {
    const [previous, next] = [a.terms[term.index - 1], a.terms[term.index + 1]];
    const joins = (shared: Term | undefined, right: Term | undefined): boolean =>
      shared !== undefined && partners.has(shared) && isContent(shared) && !shared.verb && !right?.pause && !right?.filler;
    return isSubstantial(term) && isChiefly(term, 'n') && !term.verb && (joins(previous, term) || joins(next, next));
  };
  return !others.some((term) => isSubstantial(term) || term.key.startsWith('how ')) && own.some(narrows);
}

/** Where the words are the same and one point of grammar differs, that point is what the writer changed. */
function differsInGrammarAlone({ matching, order, alignment }: Comparison): boolean {
  const { a, b, pairs } = matching;
  const { strayA, strayB, doubtful, tenseDiffers } = alignment;
  if (strayA.some(isContent) || strayB.some(isContent)) return false;
  if (tenseDiffers && pairs.every((pair) => isPassive(pair.a, a) === isPassive(pair.b, b))) return true;
  const asked = [a, b].filter(({ terms }) => terms.some(({ role }) => role === 'ask')).length;
  const searched = asked === 1 && [a, b].some(isTelegraphic);
  // Among many shared words, "the" for "your" or "for" for "to" is a matter of style.
  const stylistic = doubtful.length === 0 && [...strayA, ...strayB].every(({ key }) => STYLISTIC.has(key));
  if (stylistic && pairs.filter((pair) => isContent(pair.a)).length >= FEWEST_SHARED_FOR_STYLE) return false;
  return !searched && order.tangled.length === 0 && Math.max(strayA.length, strayB.length) + doubtful.length <= 1;
}

const isTelegraphic = ({ terms, fillers }: Reading): boolean =>
  fillers.length === 0 && terms.every((term) => isContent(term) || term.role === 'link');

/** A name or a word of code in another form, "my card" for "my cards", or a comma that changes the sense. */
function isTellingForm({ a, b }: Pair, matching: Matching): boolean {
  if (a.word === b.word) return a.pause !== b.pause && a.filler === b.filler;
  const [ownerA, ownerB] = [matching.a.terms[a.index - 1], matching.b.terms[b.index - 1]];
  const definite = (a.filler === 'the' || ownerA?.key === 'my') && (b.filler === 'the' || ownerB?.key === 'my');
  const counted = !a.verb && !b.verb && (definite || matching.a.code || matching.b.code);
  return counted || [a, b].some((term) => term.role === 'name' || term.fixed);
}

/** A shared term that plays another part: "I" for "me", "charged" for "was charged", "3 rooms" for "3 nights". */
function hasChangedPart(pair: Pair, { a, b, partners }: Matching): boolean {
  const [beforeA, beforeB] = [a.terms[pair.a.index - 1], b.terms[pair.b.index - 1]];
  if (pair.a.role === 'number') {
    const [x, y] = [a.terms[pair.a.index + 1], b.terms[pair.b.index + 1]];
    const counts = (term: Term | undefined): term is Term => isContent(term) && !term?.pause && !term?.filler;
    return counts(x) && counts(y) && partners.get(x) !== y && (partners.has(x) || partners.has(y)) && x.role !== 'unit';
  }
  if (pair.a.role === 'person' && pair.a.word !== pair.b.word) {
    if (pair.a.key !== 'i') return true;
    const verb = pair.a.word === 'me' ? beforeA : beforeB;
    return verb !== undefined && partners.has(verb);
  }
  const sameSubject =
    beforeA !== undefined && beforeA.role !== 'ask' && partners.has(beforeA) && partners.get(beforeA) === beforeB;
  const animate = beforeA?.role === 'name' || beforeA?.role === 'person';
  return sameSubject && animate && isPassive(pair.a, a) !== isPassive(pair.b, b);
}

function isTooTangled({ tangled }: Order, matching: Matching): boolean {
  if (tangled.length === 0) return false;
  if (tangled.length > MOST_BLOCKS || matching.pairs.length > MOST_TERMS_IF_MOVED) return true;
  return crossings(tangled).some(([x, y]) => x.pairs.some((p) => y.pairs.some((q) => mayHaveTraded(p, q, matching))));
}
