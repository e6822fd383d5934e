import { isChiefly, isContent, type Reading, type Term } from '../text/term.js';
import { wordSet } from './grammar.js';
import { type Matching, MOST_LEFTOVERS, type Pair } from './match.js';
import { agentMarker, first, isPassive, last, type Order } from './order.js';

const DIRECTIONS: Record<string, string> = { to: 'to', into: 'to', from: 'from', out: 'from' };
const BINDING_LINKS = wordSet('to into from than by for over with per');
const LONGEST_SUBJECT = 4;

type Place = { a: Term; b: Term } | undefined;

/** Two things that have changed places or roles. */
export function exchange(matching: Matching, order: Order): Place {
  return (
    aroundPivot(matching, order) ??
    intoOtherContext(matching, order) ??
    matching.pairs.find((pair) => isTurned(pair, matching) || isRevoiced(pair, matching)) ??
    takenMarker(matching, order) ??
    swappedNouns(matching, order) ??
    remeasured(matching, true)
  );
}

/** A number with another unit. `traded` asks for the case in which each text has both units. */
export function remeasured({ a, b, pairs, partners }: Matching, traded: boolean): Place {
  return pairs.find((pair) => {
    const [x, y] = [a.terms[pair.a.index + 1], b.terms[pair.b.index + 1]];
    if (pair.a.role !== 'number' || x?.role !== 'unit' || y?.role !== 'unit' || x.key === y.key) return false;
    return traded === (partners.has(x) && partners.has(y));
  });
}

/** The preposition that leads up to a term. */
export function markerOf(term: Term, { terms }: Reading): string | undefined {
  const before = terms[term.index - (terms[term.index - 1]?.role === 'person' ? 2 : 1)];

  return before?.role === 'link' && !term.pause ? before.key : undefined;
}

/** "x pivot z" against "z pivot x". */
function aroundPivot({ a, onlyA, onlyB }: Matching, { tangled }: Order): Place {
  const onlyMoved = ![...onlyA, ...onlyB].some((term) => isContent(term) || term.role === 'link');
  for (const [at, x] of tangled.entries()) {
    const [pivot, z] = [tangled[at + 1], tangled[at + 2]];
    if (!pivot || !z || x.rank !== pivot.rank + 1 || pivot.rank !== z.rank + 1) continue;
    const [left, right] = [last(x).a, first(z).a];
    const alike = left.role === right.role && left.role !== 'word';
    const sameClass = onlyMoved && left.verb === right.verb;
    const linked = first(pivot).a.role === 'link' && pivot.pairs.length === 1 && left.role === right.role;
    if (isContent(left) && isContent(right) && (sameClass || alike || linked)) return { a: left, b: first(z).b };
  }
  return onlyMoved && a.surfaceOnly ? tangled[1] && first(tangled[1]) : undefined;
}

/** Each of two stretches has the neighbours that the other had, however far apart they are. */
function intoOtherContext({ a, b }: Matching, { tangled }: Order): Place {
  const seen = new Map<string, Pair>();
  for (const block of tangled) {
    const [head, tail] = [first(block), last(block)];
    if (!block.pairs.some((pair) => isContent(pair.a))) continue;
    const here = `${a.terms[head.a.index - 1]?.key}\t${a.terms[tail.a.index + 1]?.key}`;
    const there = `${b.terms[head.b.index - 1]?.key}\t${b.terms[tail.b.index + 1]?.key}`;
    const other = seen.get(`${there}\n${here}`);
    if (other) return { a: other.a, b: head.b };
    seen.set(`${here}\n${there}`, head);
  }
  return undefined;
}

/** Nothing has changed but that two nouns stand in each other's place. */
function swappedNouns({ onlyA, onlyB }: Matching, { tangled }: Order): Place {
  if ([...onlyA, ...onlyB].some((term) => isContent(term) || term.role === 'link')) return undefined;
  const isNoun = ({ a, b }: Pair): boolean =>
    !a.verb && !b.verb && (a.role === 'name' || /n/.test(a.entry?.parts ?? ''));
  const nouns = tangled
    .filter(({ pairs }) => pairs.length === 1)
    .map(first)
    .filter(isNoun)
    .slice(0, MOST_LEFTOVERS);
  for (const p of nouns) {
    const q = nouns.find(({ a, b }) => a.index > p.a.index && a.index - p.a.index === p.b.index - b.index);
    if (q && !isChiefly(p.a, 'a') && !isChiefly(q.a, 'a')) return { a: p.a, b: q.b };
  }
  return undefined;
}

/** A source in one text is a destination in the other. */
function isTurned(pair: Pair, { a, b }: Matching): boolean {
  const [from, to] = [DIRECTIONS[markerOf(pair.a, a) ?? ''], DIRECTIONS[markerOf(pair.b, b) ?? '']];
  return isContent(pair.a) && !pair.a.verb && from !== undefined && to !== undefined && from !== to;
}

/** A verb's object in one text is its agent in the other: "who manages Alice", "who Alice manages". */
function isRevoiced({ a, b }: Pair, matching: Matching): boolean {
  if (a.role !== 'word' || !a.entry?.parts.includes('v')) return false;
  return objectActs(a, b, matching.a, matching.b, matching) || objectActs(b, a, matching.b, matching.a, matching);
}

function objectActs(verb: Term, twin: Term, here: Reading, there: Reading, matching: Matching): boolean {
  const [before, next] = [here.terms[verb.index - 1], here.terms[verb.index + 1]];
  // "depend on" and "report to" keep their preposition wherever the object goes.
  const linked = next?.role === 'link' && matching.partners.get(next) === there.terms[twin.index + 1];
  const object = linked && next.key !== 'by' ? here.terms[verb.index + 2] : next;
  const partner = object && matching.partners.get(object);
  if (!object || !partner || object.pause || isPassive(verb, here)) return false;
  if (!isContent(object) && object.role !== 'person') return false;
  if (agentMarker(twin, there, matching)) return partner === there.terms[twin.index + 2];
  const gap = twin.index - partner.index;
  if (gap < 1 || gap > LONGEST_SUBJECT || twin.filler === 'be' || isPassive(twin, there)) return false;
  const active = !verb.filler || verb.filler === 'have' || verb.entry?.form === 'ing';
  const subject = before?.key === 'have' ? here.terms[verb.index - 2] : before;
  if (verb.filler === 'that' || (active && /^(?:what|who|that)$/.test(subject?.key ?? ''))) return true;
  // With no pronoun, as in "which packages need it", only the grammar around the other verb shows a clause.
  const lead = there.text.slice(there.terms[partner.index - 1]?.end, partner.start);
  const inClause = /\b(?:do|does|did|that)\b/i.test(lead) || /^(?:plural|past)$/.test(twin.entry?.form ?? '');
  return inClause && isContent(before) && matching.partners.get(before as Term) === there.terms[partner.index - 1];
}

/** Two terms have crossed, and one has the preposition that the other had. */
function takenMarker({ a, b }: Matching, { tangled }: Order): Place {
  const holders = new Map<string, Pair>();
  const things = tangled
    .flatMap(({ pairs }) => pairs)
    .filter((pair) => isContent(pair.a) && !pair.a.verb && !pair.b.verb);
  const markers = things.map((pair) => [markerOf(pair.a, a) ?? '', markerOf(pair.b, b) ?? ''] as const);
  for (const [at, [was, is]] of markers.entries()) if (was !== is) holders.set(was, things[at] as Pair);
  for (const [at, [was, is]] of markers.entries()) {
    const [pair, holder] = [things[at] as Pair, was !== is && BINDING_LINKS.has(is) ? holders.get(is) : undefined];
    const apart = holder && Math.abs(holder.a.index - pair.a.index) > 1 && Math.abs(holder.b.index - pair.b.index) > 1;
    if (apart && holder.a.index < pair.a.index !== holder.b.index < pair.b.index) return { a: holder.a, b: pair.b };
  }
  return undefined;
}
