import { lookUp } from '../../text/lexicon.js';
import { isContent, type Term } from '../../text/term.js';
import { wordSet, wordTable } from '../../text/word-lists.js';
import { findRival, type Side, type Veto } from './veto.js';

const pairsIn = (table: string): [string, string][] =>
  wordTable(table).flatMap(([left, right]) => left.flatMap((a) => right.map((b): [string, string] => [a, b])));

const NEGATING = wordSet('negating words');
const OPPOSITES = new Set(pairsIn('opposites').map(String));
const PREFIXES = pairsIn('opposed prefixes').map(([a, b]) => [a.replace('-', ''), b] as const);
const SHORTEST_STEM = 3;

function isOpposite(term: Term, rival: Term): boolean {
  const [a, b] = [term.entry?.lemma ?? term.key, rival.entry?.lemma ?? rival.key];
  if (OPPOSITES.has(`${a},${b}`) || OPPOSITES.has(`${b},${a}`)) return true;
  if (!isContent(term) || !isContent(rival) || a === b) return false;
  const byPrefix = ([x, y]: readonly [string, string]): boolean =>
    a.startsWith(x) && a.length - x.length >= SHORTEST_STEM && y + a.slice(x.length) === b;
  return PREFIXES.some(byPrefix) || a.replace(/ful$/, 'less') === b || lookUp(a)?.opposites.includes(b) === true;
}

/** "Cancel my plan" may be "end my plan", so a negating verb counts only where the other text has no verb in its place. */
function negationsIn(own: Side, other: Side): Term[] {
  const restated = other.unmatched.some(({ verb }) => verb);
  const isOwn = (term: Term): boolean => NEGATING.has(term.key) && !other.keys.has(term.key) && !restated;
  return own.terms.filter((term) => term.role === 'negation' || isOwn(term));
}

/** "with milk but no sugar" against "with sugar but no milk". */
function findMovedNegation(own: Side, other: Side): Term | undefined {
  const denied = ({ index }: Term, { terms }: Side): Term | undefined =>
    // In "why doesn't my car start", the subject comes between.
    /^(?:ask|modal)$/.test(terms[index - 1]?.role ?? '')
      ? undefined
      : terms.slice(index + 1, index + 4).find(isContent);
  return [...own.twins].find(([term, twin]) => {
    const [x, y] = term.role === 'negation' ? [denied(term, own), denied(twin, other)] : [];
    return x && y && x.key !== y.key && own.twins.has(x) && other.twins.has(y);
  })?.[0];
}

/** A negation in one text only, or an opposite: "turn on", "turn off"; "lock", "unlock". */
export const polarity: Veto = {
  reason: 'veto:polarity',
  why: 'one text denies or reverses what the other says',
  find(own, other) {
    const negations = negationsIn(own, other);
    if (negations.length > negationsIn(other, own).length) return negations[0];
    return findRival(own, other, isOpposite) ?? findMovedNegation(own, other);
  },
};
