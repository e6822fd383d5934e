import type { VetoReason } from '../../core/reasons.js';
import type { Reading, Span, Term } from '../../text/term.js';
import type { UserTerms } from '../../text/vocabulary.js';

/** One text of a pair, as it compares with the other. */
export interface Side extends Reading {
  keys: ReadonlySet<string>;
  /** Its terms whose key the other text lacks. */
  unmatched: Term[];
  /** For each term whose key is in each text once, the other text's term. */
  twins: Map<Term, Term>;
}

/** A rule that finds one kind of difference between two texts. */
export interface Veto {
  reason: VetoReason;
  /** For people, in `explain` and the dashboard. */
  why: string;
  /** Where `own` differs from `other`. It is called both ways round. */
  find(own: Side, other: Side, userTerms: UserTerms): Span | undefined;
}

/** The rules compare each term with each, so they take only this many. */
export const MOST_TERMS = 48;

function sideOf(own: Reading, other: Reading): Side {
  const [here, there] = [soleTerms(own), soleTerms(other)];
  const twins = new Map<Term, Term>();
  for (const [key, term] of here) {
    const twin = there.get(key);
    if (term && twin) twins.set(term, twin);
  }
  return { ...own, keys: new Set(here.keys()), unmatched: own.terms.filter(({ key }) => !there.has(key)), twins };
}

/** By key. A key that several terms have has none. */
function soleTerms({ terms }: Reading): Map<string, Term | undefined> {
  const byKey = new Map<string, Term | undefined>();
  for (const term of terms) byKey.set(term.key, byKey.has(term.key) ? undefined : term);
  return byKey;
}

export const sidesOf = (a: Reading, b: Reading): [Side, Side] => [sideOf(a, b), sideOf(b, a)];

/** An unmatched term that is `opposed` to an unmatched term of the other text. */
export function findRival(own: Side, other: Side, opposed: (term: Term, rival: Term) => boolean): Term | undefined {
  const rivals = other.unmatched.slice(0, MOST_TERMS);
  return own.unmatched.slice(0, MOST_TERMS).find((term) => rivals.some((rival) => opposed(term, rival)));
}

/** Of two terms that pass `test`, the first, if their neighbours show that each stands where the other stood. */
export function findTraded(own: Side, other: Side, test: (term: Term) => boolean): Term | undefined {
  const fitOf = (term: Term, place: Term): number =>
    [-1, 1].filter((step) => {
      const key = own.terms[term.index + step]?.key;
      return key !== undefined && key === other.terms[place.index + step]?.key;
    }).length;
  const arePaired = (x: Term, y: Term): boolean =>
    Math.abs(x.index - y.index) === 2 && /^(?:and|or|versus)$/.test(own.terms[(x.index + y.index) / 2]?.key ?? '');
  const twins = [...own.twins].filter(([term, twin]) => test(term) && fitOf(term, twin) < 2).slice(0, MOST_TERMS);
  const traded = ([x, twinX]: [Term, Term], [y, twinY]: [Term, Term]): boolean =>
    x.role === y.role &&
    !arePaired(x, y) &&
    fitOf(x, twinY) > 0 &&
    fitOf(y, twinX) > 0 &&
    fitOf(x, twinY) + fitOf(y, twinX) > fitOf(x, twinX) + fitOf(y, twinY);
  return twins.find((first) => twins.some((second) => traded(first, second)))?.[0];
}
