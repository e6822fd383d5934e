import { isChiefly, isContent, isManner, type Reading, type Term } from '../text/term.js';
import { MONTHS } from '../text/time.js';
import { SEQUENCING, wordSet } from './grammar.js';
import type { Matching, Pair } from './match.js';

/** Paired terms that follow each other in both texts. */
export interface Block {
  pairs: Pair[];
  /** Its place in the second text, among the blocks. */
  rank: number;
}

export interface Order {
  /** Blocks whose move is harmless. */
  moved: Block[];
  /** Leftover prepositions that a move accounts for, as in "symptoms of flu" and "flu symptoms". */
  absorbed: Set<Term>;
  /** The blocks still out of order, in the first text's order. None if every move is harmless. */
  tangled: Block[];
}

const UNORDERED = wordSet('what whether give explain how i my');
const SYMMETRIC = wordSet('and or versus');
const COMMUTATIVE = wordSet('time plus + * ×');
const SUBORDINATORS = wordSet('if when unless because while although');
const GENITIVES = wordSet('of for in on at');
const MOST_BLOCKS = 12;

/** Undoes harmless moves one at a time, until the texts run alike or no known move is left. */
export function compareOrder(matching: Matching): Order {
  // A question moves its one modal to the front.
  const modals = matching.pairs.filter(({ a }) => a.role === 'modal').length;
  const pairs = matching.pairs.filter(({ a }) => (a.role === 'modal' ? modals > 1 : !isUnordered(a, matching)));
  const order: Order = { moved: [], absorbed: new Set(), tangled: [] };
  let blocks = merged(pairs.map((pair) => ({ pairs: [pair], rank: pair.b.index })));
  const movable = !matching.a.surfaceOnly && !matching.b.surfaceOnly && !matching.a.code && !matching.b.code;
  while (movable && blocks.length > 1 && blocks.length <= MOST_BLOCKS) {
    const untangled = undoOneMove(blocks, matching, order);
    if (!untangled) break;
    blocks = merged(untangled);
  }
  if (blocks.length > 1) order.tangled = blocks;
  return order;
}

function isUnordered(term: Term, { a }: Matching): boolean {
  if (term.key === 'i' && a.terms.slice(Math.max(0, term.index - 1), term.index + 3).some(({ key }) => key === 'only'))
    return false;
  return !a.surfaceOnly && !isContent(term) && UNORDERED.has(term.key) && term.word !== 'me' && term.key !== 'my';
}

function merged(blocks: Block[]): Block[] {
  blocks
    .toSorted((x, y) => x.rank - y.rank)
    .forEach((block, rank) => {
      block.rank = rank;
    });
  const runs: Block[] = [];
  let previous = Number.NaN;
  for (const block of blocks) {
    const run = block.rank === previous + 1 ? runs.at(-1) : undefined;
    if (run) for (const pair of block.pairs) run.pairs.push(pair);
    else runs.push({ pairs: [...block.pairs], rank: block.rank });
    previous = block.rank;
  }
  return runs.length < blocks.length ? merged(runs) : runs;
}

function undoOneMove(blocks: Block[], matching: Matching, order: Order): Block[] | undefined {
  for (const [at, x] of blocks.entries()) {
    const [y, z] = [blocks[at + 1], blocks[at + 2]];
    if (!y || x.rank !== y.rank + 1) continue;
    if (z && y.rank === z.rank + 1) {
      if (!mayTrade(x, y, z, matching, order)) return undefined;
      order.moved.push(x, z);
      return blocks.toSpliced(at, 3, z, y, x);
    }
    if (maySwap(x, y, matching, order)) {
      order.moved.push(x.pairs.length < y.pairs.length ? x : y);
      return blocks.toSpliced(at, 2, y, x);
    }
  }
  return undefined;
}

export const first = (block: Block): Pair => block.pairs[0] as Pair;
export const last = (block: Block): Pair => block.pairs.at(-1) as Pair;
const holds = (block: Block, test: (term: Term) => boolean): boolean =>
  block.pairs.some(({ a, b }) => test(a) || test(b));
const isSequenced = ({ terms }: Reading): boolean => terms.some(({ key }) => SEQUENCING.has(key));

/** Whether x and z may change sides around the pivot. */
function mayTrade(x: Block, pivot: Block, z: Block, matching: Matching, order: Order): boolean {
  if (pivot.pairs.length > 1) return false;
  const { a, b } = first(pivot);
  const numbers = matching.a.terms.filter(({ role }) => role === 'number').length;
  const lone = (block: Block): boolean => block.pairs.length === 1 && first(block).a.role === 'number';
  if (COMMUTATIVE.has(a.key)) return numbers === 2 && lone(x) && lone(z) && matching.pairs.length <= 4;
  if (SYMMETRIC.has(a.key)) {
    const isPlain = (term: Term): boolean => (term.role === 'word' || term.role === 'name') && !term.verb;
    const modifier = matching.a.terms[first(x).a.index - 1];
    const modified =
      !first(x).a.filler && (isChiefly(modifier, 'a') || /^(?:number|negation)$/.test(modifier?.role ?? ''));
    return !modified && !isSequenced(matching.a) && ![x, z].some((block) => holds(block, (term) => !isPlain(term)));
  }
  const agent = agentMarker(a, matching.a, matching) ?? agentMarker(b, matching.b, matching);
  if (!agent || (a.entry?.form === 'past' && isPassive(a, matching.a) && isPassive(b, matching.b))) return false;
  order.absorbed.add(agent).add(a).add(b);
  return true;
}

export function isPassive(verb: Term, { terms }: Reading): boolean {
  return verb.entry?.form === 'past' && (verb.filler === 'be' || terms[verb.index + 1]?.key === 'by');
}

/** The leftover "by" of "was written by". */
export function agentMarker(verb: Term, reading: Reading, { partners }: Matching): Term | undefined {
  const next = reading.terms[verb.index + 1];
  const marks = next?.key === 'by' || (next?.key === 'in' && verb.key === 'include');
  return marks && verb.entry?.form === 'past' && !partners.has(next) ? next : undefined;
}

/** Whether "x y" in the first text may be "y x" in the second. */
function maySwap(x: Block, y: Block, matching: Matching, order: Order): boolean {
  const { a, b } = matching;
  const marker =
    (last(y).b.index + 1 === first(x).b.index && genitiveMarker(first(y).a, first(y).b, last(x).b, a, b, matching)) ||
    (last(x).a.index + 1 === first(y).a.index && genitiveMarker(first(x).b, first(x).a, last(y).a, b, a, matching));
  if (marker && ![x, y].some((block) => holds(block, ({ role }) => role === 'negation' || role === 'number'))) {
    order.absorbed.add(marker);
    return true;
  }
  if (
    isDayAndMonth(x, y) ||
    isDayAndMonth(y, x) ||
    isInvertedNegation(x, y, matching) ||
    isInvertedNegation(y, x, matching)
  )
    return true;
  if (isSequenced(a)) return false;
  const [frontedInA, frontedInB] = [opensClause(first(x).a, a), opensClause(first(y).b, b)];
  if (isAdjunct(x, matching) && (frontedInA || isAdjunct(y, matching))) return true;
  if (isAdjunct(y, matching) && frontedInB) return true;
  return (isTopic(x) && frontedInA && first(y).a.pause !== '') || (isTopic(y) && frontedInB && first(x).b.pause !== '')
    ? !isTopic(x) || !isTopic(y)
    : false;
}

/** The leftover preposition before `marked`, whose twin stands bare and in front in the other text. */
function genitiveMarker(
  marked: Term,
  twin: Term,
  head: Term,
  own: Reading,
  other: Reading,
  { partners }: Matching,
): Term | undefined {
  let marker = own.terms[marked.index - 1];
  if (marker?.key === 'my' && !partners.has(marker)) marker = own.terms[marker.index - 1];
  if (!marker || partners.has(marker) || other.terms[twin.index - 1]?.role === 'link') return undefined;
  const instrument = marked.role === 'name' && (marker.key === 'with' || marker.key === 'using');
  return isContent(marked) && isContent(head) && (GENITIVES.has(marker.key) || instrument) ? marker : undefined;
}

function isDayAndMonth(day: Block, month: Block): boolean {
  return (
    day.pairs.length + month.pairs.length === 2 &&
    first(day).a.role === 'number' &&
    (MONTHS.has(first(month).a.key) || first(month).a.word === 'may')
  );
}

/** "why doesn't it rise" and "why does it not rise". */
function isInvertedNegation(not: Block, subject: Block, { a }: Matching): boolean {
  const asksWhy = a.terms.some(({ key }) => key === 'why');
  return (
    asksWhy &&
    not.pairs.length === 1 &&
    first(not).a.key === 'not' &&
    !holds(subject, (term) => term.verb || term.role === 'scope')
  );
}

function opensClause(term: Term, { terms }: Reading): boolean {
  return term.index === 0 || term.pause !== '' || (term.index === 1 && terms[0]?.key === 'what');
}

/** A phrase that brings its own marker along, and is whole in both texts. */
function isAdjunct(block: Block, { a, b }: Matching): boolean {
  const { a: head } = first(block);
  if (block.pairs.length === 1) return isManner(head);
  const marked =
    (head.role === 'link' && head.key !== 'of' && head.key !== 'than') ||
    head.role === 'ask' ||
    SUBORDINATORS.has(head.key);
  const runsOn = (term: Term, { terms }: Reading): boolean => {
    const next = terms[term.index + 1];
    return next !== undefined && isContent(next) && !next.pause && !next.filler && !next.verb;
  };
  return marked && isContent(last(block).a) && !runsOn(last(block).a, a) && !runsOn(last(block).b, b);
}

/** A bare name set off by punctuation, as in "Python: reverse a string". */
function isTopic(block: Block): boolean {
  return block.pairs.every(({ a, b }) => a.role === 'name' || b.role === 'name' || a.key === 'versus');
}
