import type { Language } from '../text/language.js';
import { CATEGORY } from '../text/lexicon.js';
import type { Span } from '../text/term.js';
import { isChiefly, isContent, type Reading, type Role, type Term } from '../text/term.js';
import { reattached } from './attachment.js';
import { exchange, remeasured } from './exchange.js';
import { NEGATING, wordSet } from './grammar.js';
import { areAkin, areOne, areOpposite, areSiblings, overlap } from './kinship.js';
import { changedLayout } from './layout.js';
import { tellingLink } from './links.js';
import { inOneSlot, type Matching, MOST_LEFTOVERS } from './match.js';
import { recasedOperand } from './operands.js';
import type { Order } from './order.js';
import type { Veto } from './verdict.js';

/** A certain difference, and where it is. */
export interface Objection {
  veto: Veto;
  a?: Span | undefined;
  b?: Span | undefined;
}

type Place = Omit<Objection, 'veto'> | undefined;
type Rule = (matching: Matching, order: Order, language: Language) => Place;

const SEQUENCE = wordSet('before after during since until');
const BOUNDS = wordSet('over under within between');
const OPPOSED_LINKS = wordSet('on/off up/down in/out into/out of/off for/against with/against in/outside');
const QUANTIFIERS = wordSet('all each both any some most least more less few many');
const RESTRICTIONS = wordSet('only except unless');
const IDLE_ADJECTIVES = wordSet('current good new available');
const QUESTIONS = wordSet('why when where who whose how');
const PERSONS: Record<string, string> = {
  i: 'i',
  my: 'i',
  you: 'you',
  your: 'you',
  he: 'he',
  his: 'he',
  she: 'she',
  her: 'she',
};
/** Among these, siblings are never one thing. */
const CONCRETE = new Set([CATEGORY.animal, CATEGORY.body, CATEGORY.food, CATEGORY.plant, CATEGORY.substance]);
const RAREST = 70;
const SURE_SIBLINGS = 0.3;
const MOST_QUOTES_SOUGHT = 16;

/** In the order in which their reasons are given. */
const RULES: [Veto, Rule][] = [
  ['veto:polarity', polarity],
  ['veto:numeric', numeric],
  ['veto:identifier', identifier],
  ['veto:temporal', temporal],
  ['veto:entity', entity],
  ['veto:order', (matching, order) => exchange(matching, order) ?? reattached(matching)],
  ['veto:qualifier', qualifier],
];

/** Stage 1: what is certainly different. True rewordings should pass, however little they share. */
export function objections(matching: Matching, order: Order, language: Language): Objection[] {
  return RULES.flatMap(([veto, rule]) => {
    const place = rule(matching, order, language);
    return place ? [{ veto, ...place }] : [];
  });
}

const has =
  (role: Role) =>
  (term: Term): boolean =>
    term.role === role;
const among =
  (keys: ReadonlySet<string>) =>
  (term: Term): boolean =>
    keys.has(term.key);

/** A leftover in either text. */
function either({ onlyA, onlyB }: Matching, test: (term: Term) => boolean): Place {
  const [a, b] = [onlyA.find(test), onlyB.find(test)];
  return a || b ? { a, b } : undefined;
}

/** A leftover in each text. */
function both({ onlyA, onlyB }: Matching, test: (term: Term) => boolean): Place {
  const [a, b] = [onlyA.find(test), onlyB.find(test)];
  return a && b ? { a, b } : undefined;
}

function clash({ onlyA, onlyB }: Matching, test: (a: Term, b: Term) => boolean): Place {
  for (const a of onlyA.slice(0, MOST_LEFTOVERS)) {
    const b = onlyB.slice(0, MOST_LEFTOVERS).find((term) => test(a, term));
    if (b) return { a, b };
  }
  return undefined;
}

/** A leftover that the other text does not have anywhere, so no mere repetition. */
function novel(matching: Matching, test: (term: Term) => boolean): Place {
  if (!either(matching, test)) return undefined;
  const paired = new Set(matching.pairs.map(({ a }) => a.key));
  return either(matching, (term) => test(term) && !paired.has(term.key));
}

function polarity(matching: Matching, _order: Order, language: Language): Place {
  const { onlyA, onlyB } = matching;
  const negations = (own: Term[], other: Term[]): Term[] => {
    // "cancel my plan" may be "end my plan".
    const restated = (term: Term): boolean =>
      other.slice(0, MOST_LEFTOVERS).some((rival) => !NEGATING.has(rival.key) && areAkin(term, rival, language));
    return own.filter((term) => term.role === 'negation' || (NEGATING.has(term.key) && !restated(term)));
  };
  const [inA, inB] = [negations(onlyA, onlyB), negations(onlyB, onlyA)];
  if (inA.length !== inB.length) return { a: inA[0], b: inB[0] };
  const opposedLinks = (a: Term, b: Term): boolean =>
    (OPPOSED_LINKS.has(`${a.key}/${b.key}`) || OPPOSED_LINKS.has(`${b.key}/${a.key}`)) && inOneSlot(a, b, matching);
  return clash(matching, (a, b) => opposedLinks(a, b) || areOpposite(a, b, language)) ?? movedNegation(matching);
}

/** "with milk but no sugar" against "with sugar but no milk", however else they are worded. */
function movedNegation({ a, b, pairs, partners }: Matching): Place {
  const denied = (negation: Term, { terms }: Reading): Term | undefined => {
    // In "why doesn't my car start", the subject comes between.
    const inverted = /^(?:ask|modal)$/.test(terms[negation.index - 1]?.role ?? '') && negation.word === 'not';
    return inverted ? undefined : terms.slice(negation.index + 1, negation.index + 4).find(isContent);
  };
  return pairs.find((pair) => {
    const [x, y] = pair.a.role === 'negation' ? [denied(pair.a, a), denied(pair.b, b)] : [];
    return x && y && partners.has(x) && partners.has(y) && partners.get(x) !== y;
  });
}

function numeric(matching: Matching): Place {
  // "one" is often just "a".
  const counts = (term: Term): boolean => term.role === 'number' && term.word !== 'one';
  return either(matching, counts) ?? both(matching, has('unit')) ?? remeasured(matching, false);
}

function identifier(matching: Matching): Place {
  const { a, b } = matching;
  const recased = matching.pairs.find(
    (pair) => pair.a.text !== pair.b.text && !pair.kin && isCased(pair.a, pair.b, matching),
  );
  const [quoteA, quoteB] = [missingQuote(a, b), missingQuote(b, a)];
  return (
    either(matching, has('literal')) ??
    recased ??
    recasedOperand(matching) ??
    changedLayout(a.text, b.text) ??
    (quoteA || quoteB ? { a: quoteA, b: quoteB } : undefined)
  );
}

/** Whether the letter case in which two spellings differ is more than prose capitals. */
function isCased(a: Term, b: Term, matching: Matching): boolean {
  if (a.text.toLowerCase() !== b.text.toLowerCase() || a.role === 'unit' || (a.fixed && !a.entry && a.role === 'name'))
    return false;
  const afterNumber = matching.a.terms[a.index - 1]?.role === 'number' && !a.pause;
  if (afterNumber && !a.entry?.common && a.role === 'name') return true;
  if (a.role !== 'name' && b.role !== 'name') return false;
  if (matching.a.code || matching.b.code) return true;
  const mixed = [a, b].filter(({ text }) => /\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}/u.test(text));
  return mixed.length === 2 || mixed.some(({ text }) => text.length <= 4 || /^[a-z]{2}/.test(text));
}

/** A quotation must stand in the other text, letter for letter, though maybe without its marks. */
function missingQuote(own: Reading, other: Reading): Span | undefined {
  if (other.quotes.length === own.quotes.length)
    return own.quotes.find(({ text }, at) => text !== other.quotes[at]?.text);
  return own.quotes.find(
    ({ text }, at) => at >= MOST_QUOTES_SOUGHT || !/\p{L}/u.test(text) || !other.text.includes(text),
  );
}

function temporal(matching: Matching): Place {
  // "now" and "today" are what a question means when it names no time.
  const dated = (term: Term): boolean => term.role === 'time' && term.key !== 'now';
  return novel(matching, dated) ?? both(matching, among(SEQUENCE)) ?? changedTense(matching);
}

/** "who is the mayor" against "who was the mayor". */
function changedTense({ a, b, onlyA, onlyB }: Matching): Place {
  if (a.pastVerbs === b.pastVerbs || onlyA.some(isContent) || onlyB.some(isContent)) return undefined;
  const auxiliary = ({ terms, fillers }: Reading): Term | undefined =>
    [...terms, ...fillers].find(({ word }) => /^(?:is|are|am|was|were|do|does|did|will)$/.test(word));
  const [x, y] = [auxiliary(a), auxiliary(b)];
  const past = (term: Term): boolean => /^(?:was|were|did)$/.test(term.word);
  return x && y && past(x) !== past(y) ? { a: x, b: y } : undefined;
}

function entity(matching: Matching, _order: Order, { lexicon }: Language): Place {
  const { a, b } = matching;
  const homographs = matching.pairs.find(
    (pair) => !pair.kin && (isNameOnlyIn(pair.a, pair.b, a, b) || isNameOnlyIn(pair.b, pair.a, b, a)),
  );
  const concrete = (term: Term): boolean =>
    isChiefly(term, 'n') && CONCRETE.has(lexicon.meaning(term.key)?.category ?? -1);
  // "glass" is not "a glass".
  const isStuffOnlyIn = (stuff: Term, thing: Term, { terms }: Reading): boolean =>
    thing.filler === 'a' &&
    stuff.filler === '' &&
    stuff.word === thing.word &&
    !(a.keywords || b.keywords || isContent(terms[thing.index + 1])) &&
    lexicon.meaning(stuff.key)?.category === CATEGORY.substance;
  return (
    novel(matching, has('name')) ??
    homographs ??
    matching.pairs.find((pair) => isStuffOnlyIn(pair.a, pair.b, b) || isStuffOnlyIn(pair.b, pair.a, a)) ??
    clash(matching, (x, y) => isRare(x) && isRare(y) && overlap(x, y, lexicon, areOne) === 0) ??
    clash(matching, (x, y) => concrete(x) && concrete(y) && overlap(x, y, lexicon, areSiblings) >= SURE_SIBLINGS) ??
    clash(matching, (x, y) => {
      const alike =
        x.role === 'person' && y.role === 'person' && a.terms[x.index + 1]?.key === b.terms[y.index + 1]?.key;
      return (
        alike &&
        isChiefly(a.terms[x.index + 1], 'n') &&
        Object.hasOwn(PERSONS, x.key) &&
        Object.hasOwn(PERSONS, y.key) &&
        PERSONS[x.key] !== PERSONS[y.key]
      );
    })
  );
}

/** The rarest words are mostly names of drugs, species and the like. */
const isRare = ({ role, entry }: Term): boolean => role === 'word' && entry?.rarity === RAREST;

/** "Turkey" against "turkey", unless one writer uses capitals as usual and the other none at all. */
function isNameOnlyIn(name: Term, word: Term, own: Reading, other: Reading): boolean {
  if (name.role !== 'name' || word.role !== 'word' || word.text !== word.word || !name.entry?.proper) return false;
  if (word.filler === 'a' && name.filler !== 'a') return true;
  const inLongerName = [-1, 1].some((step) => own.terms[name.index + step]?.role === 'name');
  return !inLongerName && name.entry.rarity > 10 && (/\p{Lu}/u.test(other.text) || /^\p{Ll}/u.test(own.text));
}

function qualifier(matching: Matching, order: Order, { lexicon }: Language): Place {
  const obliges = (term: Term): boolean => term.key === 'can' || term.key === 'must';
  const joins = (term: Term): boolean => term.key === 'and' || term.key === 'or';
  return (
    both(matching, (term) => term.role === 'ask' && QUESTIONS.has(term.key)) ??
    both(matching, (term) => term.index === 0 && (term.key === 'can' || term.key === 'should')) ??
    both(matching, among(QUANTIFIERS)) ??
    both(matching, among(BOUNDS)) ??
    both(matching, obliges) ??
    both(matching, joins) ??
    either(matching, among(RESTRICTIONS)) ??
    matching.pairs.find(
      (pair) => pair.a.key === 'what' && asksForShare(pair.a, matching.a) !== asksForShare(pair.b, matching.b),
    ) ??
    tellingLink(matching, order, lexicon) ??
    addedConstraint(matching, order.absorbed)
  );
}

/** "30 is what percent of 80" is not "what is 30 percent of 80". */
function asksForShare({ index }: Term, { terms }: Reading): boolean {
  return terms[index + 1]?.key === 'percent';
}

/** One text is the other with an adjective or a prepositional phrase added. */
function addedConstraint(matching: Matching, absorbed: Set<Term>): Place {
  const { onlyA, onlyB } = matching;
  const [a = [], b = []] = [onlyA, onlyB].map((terms) => terms.filter((term) => !absorbed.has(term)));
  if (a.length > 0 === b.length > 0) return undefined;
  const added = [...a, ...b];
  const { terms } = a.length > 0 ? matching.a : matching.b;
  const modifies = ({ key, index }: Term): boolean => !IDLE_ADJECTIVES.has(key) && isContent(terms[index + 1]);
  const constraint = added.find((term, at) => {
    const marked = added[at - 1]?.role === 'link' && added[at - 1]?.index === term.index - 1;
    return term.role === 'word' && ((marked && !term.verb) || (isChiefly(term, 'a') && modifies(term)));
  });
  return constraint && (a.length > 0 ? { a: constraint } : { b: constraint });
}
