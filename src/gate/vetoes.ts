import { NEGATING, type Role, wordSet } from './grammar.js';
import { areOpposite, areSiblings, overlap } from './kinship.js';
import type { Language } from './language.js';
import { type Matching, MOST_LEFTOVERS } from './match.js';
import { agentMarker, first, last, type Order } from './order.js';
import { isChiefly, isContent, type Reading, type Term } from './term.js';
import type { Span, Veto } from './verdict.js';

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
const DIRECTIONS = wordSet('to from');
const QUANTIFIERS = wordSet('all each both any some most least more less few many');
const RESTRICTIONS = wordSet('only except unless');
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
/** WordNet's files for animals, body parts, food, plants and substances, whose siblings are never one thing. */
const CONCRETE = new Set([5, 8, 13, 20, 27]);
const SURE_SIBLINGS = 0.3;
const MOST_QUOTES_SOUGHT = 16;

/** In the order in which their reasons are given. */
const RULES: [Veto, Rule][] = [
  ['veto:polarity', polarity],
  ['veto:numeric', numeric],
  ['veto:identifier', identifier],
  ['veto:temporal', temporal],
  ['veto:entity', entity],
  ['veto:order', exchange],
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
  const negates = (term: Term): boolean => term.role === 'negation' || (NEGATING.has(term.key) && term.role === 'word');
  const lopsided = matching.onlyA.filter(negates).length !== matching.onlyB.filter(negates).length;
  return lopsided ? either(matching, negates) : clash(matching, (a, b) => areOpposite(a, b, language));
}

function numeric(matching: Matching): Place {
  // "one" is often just "a".
  const counts = (term: Term): boolean => term.role === 'number' && term.word !== 'one';
  const unitOf = (term: Term, { terms }: Reading): string | undefined =>
    terms[term.index + 1]?.role === 'unit' ? terms[term.index + 1]?.key : undefined;
  const remeasured = matching.pairs.find(({ a, b }) => {
    const [unitA, unitB] = a.role === 'number' ? [unitOf(a, matching.a), unitOf(b, matching.b)] : [];
    return unitA && unitB && unitA !== unitB;
  });
  return either(matching, counts) ?? both(matching, has('unit')) ?? remeasured;
}

function identifier(matching: Matching): Place {
  const { a, b } = matching;
  const recased = matching.pairs.find(
    (pair) => pair.a.text !== pair.b.text && !pair.kin && isCased(pair.a, pair.b, matching),
  );
  const [quoteA, quoteB] = [missingQuote(a, b), missingQuote(b, a)];
  return either(matching, has('literal')) ?? recased ?? (quoteA || quoteB ? { a: quoteA, b: quoteB } : undefined);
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
  return novel(matching, dated) ?? both(matching, among(SEQUENCE));
}

function entity(matching: Matching, _order: Order, { lexicon }: Language): Place {
  const { a, b } = matching;
  const homographs = matching.pairs.find(
    (pair) => !pair.kin && (isNameOnlyIn(pair.a, pair.b, a, b) || isNameOnlyIn(pair.b, pair.a, b, a)),
  );
  const concrete = (term: Term): boolean =>
    isChiefly(term, 'n') && CONCRETE.has(lexicon.meaning(term.key)?.category ?? -1);
  return (
    novel(matching, has('name')) ??
    homographs ??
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

/** "Turkey" against "turkey", unless one writer uses capitals as usual and the other none at all. */
function isNameOnlyIn(name: Term, word: Term, own: Reading, other: Reading): boolean {
  if (name.role !== 'name' || word.role !== 'word' || word.text !== word.word || !name.entry?.proper) return false;
  const inLongerName = [-1, 1].some((step) => own.terms[name.index + step]?.role === 'name');
  return !inLongerName && name.entry.rarity > 10 && (/\p{Lu}/u.test(other.text) || /^\p{Ll}/u.test(own.text));
}

/** Two things that have changed places or roles. */
function exchange(matching: Matching, { tangled, absorbed }: Order): Place {
  const rest = [...matching.onlyA, ...matching.onlyB];
  const onlyMoved = !rest.some((term) => isContent(term) || term.role === 'link');
  for (const [at, x] of tangled.entries()) {
    const [pivot, z] = [tangled[at + 1], tangled[at + 2]];
    if (!pivot || !z || x.rank !== pivot.rank + 1 || pivot.rank !== z.rank + 1) continue;
    const [left, right] = [last(x).a, first(z).a];
    const alike = left.role === right.role && left.role !== 'word';
    if (isContent(left) && isContent(right) && (onlyMoved || alike || first(pivot).a.role === 'link')) {
      return { a: left, b: first(z).b };
    }
  }
  if (onlyMoved && tangled.length > 1 && matching.a.surfaceOnly) return tangled[1] && first(tangled[1]);
  const turned = matching.pairs.filter(({ a, b }) => {
    const [from, to] = [directionOf(a, matching.a), directionOf(b, matching.b)];
    return isContent(a) && !a.verb && from && to && from !== to;
  });
  const revoiced = matching.pairs.find(({ a, b }) => {
    const agent = agentMarker(a, matching.a, matching) ?? agentMarker(b, matching.b, matching);
    return agent && tangled.length === 0 && !absorbed.has(agent) && rest.length === 1;
  });
  return turned[0] ?? revoiced;
}

/** Whether a term is a source or a destination. */
function directionOf(term: Term, { terms }: Reading): string | undefined {
  const before = terms[term.index - (terms[term.index - 1]?.role === 'person' ? 2 : 1)]?.key ?? '';
  const key = { into: 'to', out: 'from' }[before] ?? before;
  return DIRECTIONS.has(key) ? key : undefined;
}

function qualifier(matching: Matching, { absorbed }: Order): Place {
  const obliges = (term: Term): boolean => term.key === 'can' || term.key === 'must';
  const joins = (term: Term): boolean => term.key === 'and' || term.key === 'or';
  return (
    both(matching, among(QUESTIONS)) ??
    both(matching, among(QUANTIFIERS)) ??
    both(matching, among(BOUNDS)) ??
    both(matching, obliges) ??
    both(matching, joins) ??
    either(matching, among(RESTRICTIONS)) ??
    addedConstraint(matching, absorbed)
  );
}

/** One text is the other with an adjective or a prepositional phrase added. */
function addedConstraint({ onlyA, onlyB }: Matching, absorbed: Set<Term>): Place {
  const [a = [], b = []] = [onlyA, onlyB].map((terms) => terms.filter((term) => !absorbed.has(term)));
  if (a.length > 0 === b.length > 0) return undefined;
  const added = [...a, ...b];
  const constraint = added.find((term, at) => {
    const marked = added[at - 1]?.role === 'link' && added[at - 1]?.index === term.index - 1;
    return term.role === 'word' && ((marked && !term.verb) || (isChiefly(term, 'a') && term.key !== 'current'));
  });
  return constraint && (a.length > 0 ? { a: constraint } : { b: constraint });
}
