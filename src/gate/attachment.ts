import { isManner, type Reading, type Term } from '../text/term.js';
import { markerOf } from './exchange.js';
import { wordSet } from './grammar.js';
import { type Matching, MOST_LEFTOVERS, type Pair } from './match.js';

const LOCATING = wordSet('in on at');
const PLACING = wordSet('in on at to into from');

/** A modifier that has moved to where it describes something else. */
export function reattached(matching: Matching): Pair | undefined {
  const first = (test: (pair: Pair) => boolean): Pair[] => matching.pairs.filter(test).slice(0, MOST_LEFTOVERS);
  // "Remind me tomorrow to pay" is not "remind me to pay tomorrow".
  const [opensInA, opensInB] = [innerClauses(matching.a), innerClauses(matching.b)];
  const clauses = first(({ a, b }) => opensInA(a) && opensInB(b));
  const adverbials = clauses.length === 0 ? [] : first(({ a }) => a.role === 'time' || isManner(a));
  const escaped = adverbials.find((pair) => clauses.some((clause) => haveCrossed(pair, clause)));
  if (escaped) return escaped;
  // "Move the chair in the hall to the porch" is not "move the chair to the porch in the hall".
  const places = first((pair) => pair.a.role === 'word' && !pair.a.verb && PLACING.has(sharedMarker(pair, matching)));
  return places.find(
    (pair) =>
      LOCATING.has(sharedMarker(pair, matching)) &&
      places.some((other) => haveCrossed(pair, other) && areAdjacent(pair, other)),
  );
}

const haveCrossed = (p: Pair, q: Pair): boolean => p.a.index < q.a.index !== p.b.index < q.b.index;
const areAdjacent = (p: Pair, q: Pair): boolean =>
  Math.abs(p.a.index - q.a.index) <= 3 && Math.abs(p.b.index - q.b.index) <= 3;

function sharedMarker({ a, b }: Pair, matching: Matching): string {
  const marker = markerOf(a, matching.a) ?? '';
  return marker === markerOf(b, matching.b) ? marker : '';
}

/** Tests for the "to" of an infinitive that another verb governs, or the "how" of "explain how". */
function innerClauses({ terms, fillers }: Reading): (term: Term) => boolean {
  const explained = new Set(fillers.filter(({ word }) => /^(?:explain|describe)/.test(word)).map(({ end }) => end + 1));
  return ({ key, index, start }) => {
    if (key === 'how') return explained.has(start);
    const infinitive = key === 'to' && terms[index + 1]?.verb === true;
    return infinitive && terms.slice(Math.max(0, index - MOST_LEFTOVERS), index).some(({ verb }) => verb);
  };
}
