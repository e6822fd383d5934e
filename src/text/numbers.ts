import type { Token } from './tokens.js';
import { wordList } from './word-lists.js';

const valued = (words: string[], value: (index: number) => number): [string, number][] =>
  words.map((word, index) => [word, value(index)]);
const unitsThenTens = (index: number): number => (index <= 20 ? index : 10 * (index - 18));

const CARDINALS = new Map(valued(wordList('cardinals'), unitsThenTens));
const ORDINALS = new Map(valued(wordList('ordinals'), unitsThenTens));
const SCALES = new Map(valued(wordList('scales'), (index) => 1000 ** (index + 1)));
const ROMAN = new Map(Object.entries({ II: 2, III: 3, IV: 4, VI: 6, VII: 7, VIII: 8, IX: 9 }));
const DENOMINATORS = new Map(
  valued(wordList('ordinals').with(4, 'quarter').slice(3, 11), (index) => index + 3).flatMap(([word, value]) => [
    [word, value],
    [`${word}s`, value],
  ]),
);
const LONE = new Map(Object.entries({ half: '1/2', twice: '2', thrice: '3', dozen: '12' }));

export interface Numeral {
  /** One spelling for each value. Digits keep their zeros, since version 3.10 is not 3.1. */
  key: string;
  /** How many tokens it takes. */
  length: number;
}

/** The number that starts at a token, in digits or in English words. */
export function numeralAt(tokens: readonly Token[], at: number): Numeral | undefined {
  const token = tokens[at];
  if (!token || token.kind === 'literal') return undefined;
  const [previous, next] = [tokens[at - 1], tokens[at + 1]?.word ?? ''];
  if (token.kind === 'number') return digits(token.word, next);
  const [numerator, denominator] = [token.word === 'a' ? 1 : CARDINALS.get(token.word), DENOMINATORS.get(next)];
  // "a third party" and "a quarter" are no fractions, but "a third of" and "a quarter cup" are.
  const partitive = token.word !== 'a' || /^(?:of|an?|cup|teaspoon|pound|inch|mile)$/.test(tokens[at + 2]?.word ?? '');
  if (numerator && denominator && partitive) return { key: `${numerator}/${denominator}`, length: 2 };
  const whole = CARDINALS.get(token.word);
  const andAHalf = next === 'and' && tokens[at + 2]?.word === 'a' && tokens[at + 3]?.word === 'half';
  if (whole && andAHalf) return { key: `${whole}.5`, length: 4 };
  const lone = LONE.get(token.word);
  if (lone) return { key: lone, length: 1 };
  if (token.word === 'second' && previous && isCount(previous)) return undefined;
  const roman = ROMAN.get(token.text);
  if (roman && previous && /^[A-Z][a-z]/.test(previous.text)) return { key: String(roman), length: 1 };
  return spelled(tokens, at);
}

function isCount({ kind, word }: Token): boolean {
  return kind === 'number' || CARDINALS.has(word) || /^(?:per|a|every|each)$/.test(word);
}

function digits(word: string, next: string): Numeral {
  const plain = /^[-+−]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$/.test(word) ? word.replaceAll(',', '') : word;
  const key = plain
    .replace('−', '-')
    .replace(/^(-?)\./, '$10.')
    .replace(/(?:st|nd|rd)$/, 'th');
  if (/^[ap]\.?m/i.test(next)) return { key: key.replace(/:00$/, ''), length: 1 };
  const scale = SCALES.get(next);
  if (scale && /^\d{1,3}(?:\.\d{1,3})?$/.test(key)) return { key: String(Math.round(Number(key) * scale)), length: 2 };
  return { key, length: 1 };
}

function spelled(tokens: readonly Token[], start: number): Numeral | undefined {
  let total = 0;
  let group = 0;
  // The next word must be smaller than this, so that "two three" stays two numbers.
  let room = 100;
  let largest = Number.POSITIVE_INFINITY;
  let at = start;
  // In "between one hundred and five hundred", the "and" parts two numbers.
  const ranged = tokens[start - 1]?.word === 'between';
  for (let token = tokens[at]; token && (at === start || !token.pause); token = tokens[++at]) {
    const { word } = token;
    const ordinal = ORDINALS.get(word);
    const value = CARDINALS.get(word) ?? ordinal;
    const scale = SCALES.get(word);
    if (value !== undefined && value < room && (at === start || (value > 0 && word !== 'second'))) {
      group += value;
      if (ordinal) return { key: `${total + group}th`, length: at + 1 - start };
      room = value >= 20 ? 10 : 0;
    } else if (word === 'hundred' && group < 100 && (group > 0 || at === start)) {
      group = (group || 1) * 100;
      room = 100;
    } else if (scale && scale < largest && (group > 0 || at === start)) {
      total += (group || 1) * scale;
      [group, room, largest] = [0, 100, scale];
    } else if (word !== 'and' || room !== 100 || at === start || !CARDINALS.has(tokens[at + 1]?.word ?? '') || ranged) {
      break;
    }
  }
  return at > start ? { key: String(total + group), length: at - start } : undefined;
}
