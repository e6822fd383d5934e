import type { Language } from '../text/language.js';
import type { Reading, Term } from '../text/term.js';
import { DEFINING } from './grammar.js';
import { sameMeaning } from './kinship.js';

export interface Pair {
  a: Term;
  b: Term;
  /** Why they are paired, where their keys differ. */
  kin?: 'typo' | 'synonym';
}

/** Two readings, with each term paired or left over. */
export interface Matching {
  a: Reading;
  b: Reading;
  /** In the first text's order. */
  pairs: Pair[];
  onlyA: Term[];
  onlyB: Term[];
  partners: Map<Term, Term>;
}

/** Past this many leftovers on a side, nothing that compares each with each is tried. */
export const MOST_LEFTOVERS = 16;

/** Heckel's linear diff: anchor on keys that occur once in each text, grow from the anchors, then pair what remains. */
export function match(a: Reading, b: Reading, language: Language): Matching {
  const partners = new Map<Term, Term>();
  const pair = (x: Term | undefined, y: Term | undefined): void => {
    if (x && y && x.key === y.key && !partners.has(x) && !partners.has(y)) partners.set(x, y).set(y, x);
  };
  const grow = (step: 1 | -1): void => {
    const edge = step > 0 ? 0 : -1;
    pair(a.terms.at(edge), b.terms.at(edge));
    for (const term of step > 0 ? a.terms : a.terms.toReversed()) {
      const partner = partners.get(term);
      if (partner) pair(a.terms[term.index + step], b.terms[partner.index + step]);
    }
  };
  const [placesA, placesB] = [placesOf(a.terms), placesOf(b.terms)];
  for (const [key, places] of placesA) {
    if (places.length === 1 && placesB.get(key)?.length === 1) pair(places[0], placesB.get(key)?.[0]);
  }
  grow(1);
  grow(-1);
  const isLeft = (term: Term): boolean => !partners.has(term);
  for (const [key, places] of placesOf(a.terms.filter(isLeft))) {
    const free = placesB.get(key)?.filter(isLeft) ?? [];
    for (const [at, term] of places.entries()) pair(term, free[at]);
  }
  const [leftA, leftB] = [a.terms.filter(isLeft), b.terms.filter(isLeft)];
  const comparable = !a.surfaceOnly && !b.surfaceOnly && leftA.length > 0 && leftB.length > 0;
  const kin = comparable ? pairKin(leftA, leftB, isDefining(a) || isDefining(b), partners, language) : undefined;
  const pairs: Pair[] = [];
  for (const term of a.terms) {
    const partner = partners.get(term);
    if (partner) pairs.push({ a: term, b: partner, kin: kin?.get(term) });
  }
  return { a, b, pairs, partners, onlyA: a.terms.filter(isLeft), onlyB: b.terms.filter(isLeft) };
}

function placesOf(terms: Term[]): Map<string, Term[]> {
  const places = new Map<string, Term[]>();
  for (const term of terms) {
    const same = places.get(term.key);
    if (same) same.push(term);
    else places.set(term.key, [term]);
  }
  return places;
}

export const isDefining = ({ terms }: Reading): boolean => terms.some(({ key }) => DEFINING.has(key));

function pairKin(
  onlyA: Term[],
  onlyB: Term[],
  defining: boolean,
  partners: Map<Term, Term>,
  language: Language,
): Map<Term, Pair['kin']> {
  const kin = new Map<Term, Pair['kin']>();
  if (Math.max(onlyA.length, onlyB.length) > MOST_LEFTOVERS) return kin;
  for (const a of onlyA) {
    for (const b of onlyB) {
      const why = partners.has(a) || partners.has(b) ? undefined : sameMeaning(a, b, language);
      if (!why || (defining && why === 'synonym' && a.role === 'word' && b.role === 'word')) continue;
      partners.set(a, b).set(b, a);
      kin.set(a, why);
    }
  }
  return kin;
}

export const flipped = (pair: Pair): Pair => ({ ...pair, a: pair.b, b: pair.a });

/** The same matching, seen from the second text. Its `pairs` keep their order. */
export function mirrored({ a, b, pairs, onlyA, onlyB, partners }: Matching): Matching {
  return {
    a: b,
    b: a,
    pairs: pairs.map(flipped),
    onlyA: onlyB,
    onlyB: onlyA,
    partners,
  };
}

/** Whether a term of each text follows, or precedes, one and the same paired term. */
export function inOneSlot(x: Term, y: Term, { a, b, partners }: Matching): boolean {
  return [-1, 1].some((step) => {
    const neighbour = a.terms[x.index + step];
    return neighbour !== undefined && partners.has(neighbour) && partners.get(neighbour) === b.terms[y.index + step];
  });
}
