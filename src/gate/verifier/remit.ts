import { isChiefly, isContent, type Reading, type Term } from '../../text/term.js';
import { differsInGrammar } from '../auxiliaries.js';
import type { Comparison } from '../gate.js';
import { DEFINING, wordSet } from '../grammar.js';
import { isDefining, type Matching, mirrored, type Pair } from '../match.js';
import { isPassive, type Order } from '../order.js';
import { additions, deniesOtherwise, isSubstantial } from './closeness.js';
import { crossings, mayHaveTraded } from './crossed.js';
import { ordersWhatOtherMentions } from './mood.js';
import { isRecast } from './parts.js';
import type { Relations } from './relations.js';
import { areRivals, isIndispensable } from './strays.js';

const MOST_STRAYS = 12;
const MOST_BLOCKS = 6;
const MOST_FORMS = 6;
/** In a longer text, the verifier's view of a move is too narrow. */
const MOST_TERMS_IF_MOVED = 12;
const FEWEST_SHARED_FOR_STYLE = 4;
const STYLISTIC = wordSet('in of for to your our');

/** Whether the verifier may be asked at all. It judges rewording in English prose, and nothing that must be exact. */
export function isWithinRemit(comparison: Comparison, relations: Relations): boolean {
  const { language } = relations;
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
    additions(strayA, strayB, matching).some((term) => !relations.isRestated(term, a, b)) ||
    additions(strayB, strayA, reversed).some((term) => !relations.isRestated(term, b, a)) ||
    deniesOtherwise(matching) ||
    doubtful.some((pair) => differsInGrammar(pair, matching) || isTellingForm(pair, matching)) ||
    isRecast(matching) ||
    isTooTangled(order, matching)
  );
}

/** Where the words are the same and one point of grammar differs, that point is what the writer changed. */
function differsInGrammarAlone({ matching, order, alignment }: Comparison): boolean {
  const { a, b, pairs } = matching;
  const { strayA, strayB, doubtful, tenseDiffers } = alignment;
  if (strayA.some(isContent) || strayB.some(isContent)) return false;
  if (doubtful.some((pair) => [pair.a.filler, pair.b.filler].sort().join() === 'a,the') && doubtful.length > 1)
    return true;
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
  // "my checking account" is not "check my account".
  const modifies = (term: Term, twin: Term, { terms }: Reading): boolean =>
    term.entry?.form === 'ing' &&
    twin.verb &&
    (terms[term.index - 1]?.key === 'my' || term.filler === 'the') &&
    matching.partners.has(terms[term.index + 1] as Term);
  if (modifies(a, b, matching.a) || modifies(b, a, matching.b)) return true;
  return counted || [a, b].some((term) => term.role === 'name' || term.fixed);
}

function isTooTangled({ tangled }: Order, matching: Matching): boolean {
  if (tangled.length === 0) return false;
  if (tangled.length > MOST_BLOCKS || matching.pairs.length > MOST_TERMS_IF_MOVED) return true;
  return crossings(tangled).some(([x, y]) => x.pairs.some((p) => y.pairs.some((q) => mayHaveTraded(p, q, matching))));
}
