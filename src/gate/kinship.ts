import type { Language } from '../text/language.js';
import type { Lexicon, Sense } from '../text/lexicon.js';
import type { Term } from '../text/term.js';
import { wordSet } from './grammar.js';
import { isTypo } from './typos.js';

const NEGATIVE_PREFIX = /^(?:un|non|dis|de|anti|mis|in|im|il|ir)$/;
const OPPOSED_PREFIXES = wordSet(`
  en/de in/de in/ex im/ex in/out up/down over/under pre/post hyper/hypo max/min a/de en/dis inter/intra micro/macro
  sub/super on/off white/black allow/deny`);
const SHORTEST_STEM = 3;
const EVERYDAY = 20;
const SURE_SYNONYMY = 0.6;
const SURE_OPPOSITION = 0.05;

/** Why two terms with different keys say the same, if they surely do. */
export function sameMeaning(a: Term, b: Term, language: Language): 'typo' | 'synonym' | undefined {
  const [keyA, keyB] = [
    a.key.replace(/ (?:comparative|superlative)$/, ''),
    b.key.replace(/ (?:comparative|superlative)$/, ''),
  ];
  const listed = a.key.slice(keyA.length) === b.key.slice(keyB.length) && language.synonymy(keyA, keyB);
  const plain = a.role === 'word' && b.role === 'word';
  // "k8s" is "Kubernetes", but "the Big Show" is not "the Large Show".
  if (listed === 'always' && !plain && !(a.entry?.common && b.entry?.common) && !(a.fixed && b.fixed)) return 'synonym';
  if (a.fixed || b.fixed) return undefined;
  if (a.role === 'name' && b.role === 'name' && a.word !== b.word && unaccented(a.word) === unaccented(b.word))
    return 'typo';
  if (mistypes(a, b, language.lexicon) || mistypes(b, a, language.lexicon)) return 'typo';
  if (!plain) return undefined;
  if (listed) return listed === 'always' || (a.verb && b.verb) ? 'synonym' : undefined;
  if (language.listsNeighbours(keyA, keyB)) return undefined;
  const comparable = a.key.slice(keyA.length) === b.key.slice(keyB.length);
  // WordNet files neighbouring terms of art, like "misdemeanor" and "infraction", under one sense.
  const everyday = [a, b].every(({ entry }) => entry !== undefined && entry.rarity <= EVERYDAY);
  return comparable && everyday && overlap(a, b, language.lexicon, areOne) >= SURE_SYNONYMY ? 'synonym' : undefined;
}

const unaccented = (word: string): string => word.normalize('NFD').replace(/\p{M}/gu, '');

function mistypes(typed: Term, intended: Term, lexicon: Lexicon): boolean {
  // A capital on a short unknown word marks a name, like Lyft or Flickr.
  const named = typed.text !== typed.word && typed.index > 0 && intended.word.length < 7;
  const whole = intended.text.toLowerCase() === intended.word;
  return typed.role === 'name' && !named && whole && isTypo(typed.word, intended.word, lexicon);
}

export function areOpposite(a: Term, b: Term, language: Language): boolean {
  if (language.listsOpposite(a.key, b.key)) return true;
  if (!/^(?:word|name)$/.test(a.role) || !/^(?:word|name)$/.test(b.role)) return false;
  const [lemmaA, lemmaB] = [a.entry?.lemma ?? a.key, b.entry?.lemma ?? b.key];
  if (lemmaA === lemmaB || language.listsLoosely(lemmaA, lemmaB)) return false;
  const { lexicon } = language;
  return (
    language.listsOpposite(lemmaA, lemmaB) ||
    opposedByAffix(a.word, b.word) ||
    opposedByAffix(lemmaA, lemmaB) ||
    lexicon.meaning(lemmaA)?.opposites.includes(lemmaB) ||
    overlap(a, b, lexicon, areOpposed) >= SURE_OPPOSITION
  );
}

/** Whether two words could stand for each other in some context. */
export function areAkin(a: Term, b: Term, language: Language): boolean {
  return language.listsLoosely(a.key, b.key) || overlap(a, b, language.lexicon, areOne) > 0;
}

function opposedByAffix(a: string, b: string): boolean {
  let stem = 0;
  while (stem < a.length && a.at(-1 - stem) === b.at(-1 - stem)) stem++;
  for (; stem >= SHORTEST_STEM; stem--) {
    const [x, y] = [a.slice(0, -stem), b.slice(0, -stem)];
    if ((!x || !y) && NEGATIVE_PREFIX.test(x + y)) return true;
    if (OPPOSED_PREFIXES.has(`${x}/${y}`) || OPPOSED_PREFIXES.has(`${y}/${x}`)) return true;
  }
  return a.replace(/ful$/, 'less') === b || b.replace(/ful$/, 'less') === a;
}

export type Relation = (a: Sense, b: Sense) => boolean;

export const areOne: Relation = (a, b) => a.id === b.id;
export const areNested: Relation = (a, b) => a.parent === b.id || b.parent === a.id;
export const areSiblings: Relation = (a, b) => a.parent === b.parent && a.parent !== 0 && a.id !== b.id;
const opposes: Relation = (a, b) => a.opposite !== 0 && (a.opposite === b.id || a.opposite === b.parent);
const areOpposed: Relation = (a, b) => opposes(a, b) || opposes(b, a);

/** The chance that the senses in which two words are meant stand in a relation. */
export function overlap(a: Term, b: Term, lexicon: Lexicon, related: Relation): number {
  const sensesOf = ({ entry }: Term): Sense[] => (entry && lexicon.meaning(entry.lemma)?.senses) ?? [];
  return senseOverlap(sensesOf(a), sensesOf(b), related);
}

export function senseOverlap(a: Sense[], b: Sense[], related: Relation): number {
  let chance = 0;
  for (const x of a) for (const y of b) if (related(x, y)) chance += x.share * y.share;
  return chance;
}
