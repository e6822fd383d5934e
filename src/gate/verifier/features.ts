import { hasArticle, isChiefly, isContent, isHyphenated, type Reading, type Term } from '../../text/term.js';
import { markerOf } from '../exchange.js';
import type { Comparison } from '../gate.js';
import { NEGATING } from '../grammar.js';
import { inOneSlot, isDefining, type Matching, mirrored, type Pair } from '../match.js';
import { type Block, first } from '../order.js';
import { crossings } from './crossed.js';
import { MOODS, moodOf } from './mood.js';
import type { Lexeme, Relations } from './relations.js';

/** One thing that alignment could not explain, described in numbers. Each kind has its own network. */
export interface Doubt {
  kind: 'stray' | 'form' | 'move' | 'frame';
  features: number[];
  /** A word that may have a learnt cost of its own. */
  word?: string;
  /** Whether it is a function word, which cannot be judged by its likeness to others. */
  closed?: boolean;
}

const ROLES = ['word', 'unit', 'ask', 'modal', 'scope', 'link', 'join', 'person'];
const FORMS = ['plural', 'past', 'ing', 'comparative', 'superlative'];
const PARTS = ['n', 'v', 'a', 'r'] as const;
const OWN_DIMENSIONS = 16;

const oneHot = (value: string | undefined, among: readonly string[]): number[] => among.map((one) => +(one === value));
const flags = (...values: unknown[]): number[] => values.map((value) => (value ? 1 : 0));
const sum = (a: number[], b: number[]): number[] => a.map((value, at) => value + (b[at] as number));

export function doubtsOf(comparison: Comparison, relations: Relations): Doubt[] {
  const { matching, order, alignment } = comparison;
  const { strayA, strayB, doubtful } = alignment;
  return [
    ...strays(strayA, strayB, matching, relations),
    ...strays(strayB, strayA, mirrored(matching), relations),
    ...doubtful.map((pair) => form(pair, matching)),
    ...crossings(order.tangled).map(([x, y]) => move(x, y, matching)),
    frame(comparison),
  ];
}

const frameOf = (reading: Reading): number[] => oneHot(moodOf(reading), MOODS);

function strays(own: Term[], others: Term[], side: Matching, relations: Relations): Doubt[] {
  const { a, b } = side;
  const lexemes = (terms: Term[], reading: Reading): Lexeme[] =>
    terms.flatMap((term) => relations.lexemesOf(term, reading));
  const [rivals, frames] = [lexemes(others, b), [...frameOf(a), ...frameOf(b)]];
  const [ownCount = 0, otherCount = 0] = [own, others].map((terms) => Math.min(6, terms.filter(isContent).length));
  const fellows = lexemes(own.filter(isContent), a);
  const gist = relations.gist(fellows, lexemes(others.filter(isContent), b));
  return own.map((term) => {
    const mine = relations.lexemesOf(term, a);
    const { meaning, vector } = mine[0] as Lexeme;
    const inSlot = others.filter((other) => isContent(other) === isContent(term) && inOneSlot(term, other, side));
    const features = [
      ...oneHot(term.role, ROLES),
      ...oneHot(term.entry?.form, FORMS),
      ...PARTS.map((part) => +isChiefly(term, part)),
      ...flags(term.verb, isHyphenated(term, a), NEGATING.has(term.key), mine.length > 1, isDefining(a), !vector),
      (meaning?.frequency ?? 0) / 8,
      (term.entry?.rarity ?? 10) / 50,
      (meaning?.senses.length ?? 0) / 8,
      ...Array.from({ length: OWN_DIMENSIONS }, (_, at) => (vector?.[at] ?? 0) / 64),
      ...relations.between(mine, rivals),
      ...relations.between(mine, lexemes(inSlot, b)),
      ...relations.between(mine, lexemes(sharedNear(term, side), a)),
      ...flags(inSlot.length > 0, others.some(isContent)),
      ...flags(others.some((other) => other.role === term.role && other.entry?.parts[0] === term.entry?.parts[0])),
      ownCount / 4,
      otherCount / 4,
      gist,
      ...surroundings(term, side),
      ...clauseOf(term, side),
      ...frames,
    ];
    return {
      kind: 'stray',
      features,
      word: term.key,
      closed: !isContent(term) && term.role !== 'person' && mine.length === 1,
    };
  });
}

const REACH = 12;

/** The paired terms around a stray, which it may merely repeat. */
function sharedNear({ index }: Term, { a, partners }: Matching): Term[] {
  return a.terms.slice(Math.max(0, index - REACH), index + REACH).filter((term) => partners.has(term));
}

function surroundings(term: Term, { a, partners }: Matching): number[] {
  const [previous, next] = [a.terms[term.index - 1], a.terms[term.index + 1]];
  const shared = (other: Term | undefined): boolean => other !== undefined && partners.has(other);
  const touchesPrevious = isContent(previous) && !term.pause && !term.filler;
  const touchesNext = isContent(next) && !next?.pause && !next?.filler;
  const marked = markerOf(term, a) !== undefined;
  return flags(
    !previous || term.pause,
    !next || next.pause,
    touchesPrevious && shared(previous),
    touchesPrevious && !shared(previous),
    touchesNext && shared(next),
    touchesNext && !shared(next),
    marked && shared(previous),
    marked && !shared(previous),
    next?.role === 'link',
    shared(previous) && shared(next),
    previous?.role === 'person' || previous?.role === 'modal',
    previous?.role === 'ask',
    hasArticle(term),
    term.filler === 'be',
  );
}

/** Whether a stray's clause asks the question, or is only an aside. */
function clauseOf({ index }: Term, { a, partners }: Matching): number[] {
  let [start, end] = [index, index + 1];
  while (start > 0 && !a.terms[start]?.pause) start--;
  while (end < a.terms.length && !a.terms[end]?.pause) end++;
  const clause = a.terms.slice(start, end);
  const shared = clause.filter((term) => isContent(term) && partners.has(term));
  const between = shared.some((term) => term.index < index) && shared.some((term) => term.index > index);
  const leads = shared.length > 0 && shared.every((term) => term.index > index);
  return flags(clause.length < a.terms.length, shared.length === 0, between, leads, clause[0]?.role === 'ask');
}

function form({ a, b }: Pair, matching: Matching): Doubt {
  const describe = (term: Term): number[] => [
    ...oneHot(term.entry?.form, FORMS),
    ...flags(term.verb, term.entry?.lexicalised, term.filler === 'a', term.filler === 'the', term.filler === 'be'),
  ];
  const features = [
    ...sum(describe(a), describe(b)),
    ...sum(frameOf(matching.a), frameOf(matching.b)),
    ...flags(a.word === b.word, isChiefly(a, 'n'), [...matching.onlyA, ...matching.onlyB].some(isContent)),
  ];
  return { kind: 'form', features };
}

function move(x: Block, y: Block, matching: Matching): Doubt {
  const headOf = (block: Block): Pair => block.pairs.find(({ a }) => isContent(a)) ?? first(block);
  const describe = (block: Block): number[] => {
    const { a, b } = headOf(block);
    const [was, is] = [markerOf(a, matching.a), markerOf(b, matching.b)];
    const opens = (term: Term): boolean => term.index === 0 || term.pause !== '';
    return flags(
      !isContent(a),
      a.role === 'name',
      isChiefly(a, 'n'),
      isChiefly(a, 'a'),
      a.verb || b.verb,
      a.entry?.form !== b.entry?.form,
      was && was === is,
      was && is && was !== is,
      !was !== !is,
      opens(first(block).a) || opens(first(block).b),
      block.pairs.length > 1,
    );
  };
  const [p, q] = [headOf(x).a, headOf(y).a];
  const alike = p.role === q.role && p.entry?.parts[0] === q.entry?.parts[0];
  const reworded = matching.onlyA.length + matching.onlyB.length > 0;
  return { kind: 'move', features: [...sum(describe(x), describe(y)), ...flags(alike, reworded)] };
}

function frame({ matching, alignment }: Comparison): Doubt {
  const [x, y] = [frameOf(matching.a), frameOf(matching.b)];
  const shared = matching.pairs.filter(({ a }) => isContent(a)).length;
  const alike = x.indexOf(1) === y.indexOf(1);
  const features = [...sum(x, y), ...flags(alike, alignment.tenseDiffers, shared < 2, shared < 3)];
  return { kind: 'frame', features };
}
