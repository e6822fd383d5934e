import { readsAsEnglish } from './english.js';
import { anyOf, wordList } from './word-lists.js';

const NOUN = anyOf('names for a passage');
const ORDINAL = `(?:${anyOf('ordinals', 'places in a list')}|\\d{1,3}(?:st|nd|rd|th))`;
const NUMBER = `(?:\\d{1,3}|${anyOf('cardinals')})`;

/** "the second passage", "the last two sources", "the document above", "source #2", "in that order". */
const IN_WORDS = new RegExp(
  `\\b(?:${ORDINAL}(?:[ -]\\w+){0,2}? ${NOUN}|${NOUN} (?:listed |shown )?(?:above|below|before|after|first|last)|${anyOf('talk of order')})\\b`,
  'i',
);
const NUMBERED = new RegExp(`\\b${NOUN}(?: number| no\\.?)?[ #_:-]{0,2}(?:${NUMBER}|[b-h]|i{2,3}|iv)\\b`, 'i');
/** "[2]", "[^2]", "[doc2]", "(1, 3)", "#2", a superscript, or a list of verdicts with one for each passage. */
const MARK = /[[【](?:\W{0,2}[a-z]{0,12}\W?\d|[a-h]\]|\s*(?:true|false)\b)|\(\d{1,3}[),]|#\d{1,2}\b|[¹²³⁰⁴-⁹①-⑳]/i;
const PLACE = new RegExp(`\\b(?:(\\d{1,3})|(?:the|and|or) (${ORDINAL}))\\b(?![.,:]\\d)(?=([ -]?(?:\\w+|%))?)`, 'gi');
const LIST_MARKER = /^[ \t*]*\d{1,3}[.)] (?=\S)/gm;
const PART_OF_A_NUMBER = /[\d$€£][.,:]?$/;
const ORDINALS = wordList('ordinals');

/** Whether a template gives its passages a rank, as "If they conflict, trust the first source" does. */
export const ranksPassages = (template: string): boolean => IN_WORDS.test(template);

/** Whether a question or an answer may mean a passage by its place. In doubt it does, as in any language but English. */
export function citesByPosition(text: string, passages: readonly string[]): boolean {
  if (IN_WORDS.test(text) || NUMBERED.test(text) || MARK.test(text)) return true;
  const prose = text.replace(LIST_MARKER, '');
  const source = passages.join('\n').toLowerCase();
  for (const { 1: digits, 2: ordinal = '', 3: next, index } of prose.matchAll(PLACE)) {
    const place = digits ? Number(digits) : ORDINALS.indexOf(ordinal.toLowerCase());
    if (place > passages.length || PART_OF_A_NUMBER.test(prose.slice(Math.max(0, index - 2), index))) continue;
    // "2 days" and "the first month" are facts, if a passage says so too.
    if (!next || !source.includes(((digits ?? ordinal) + next).toLowerCase())) return true;
  }
  return !/\p{L}{2}/u.test(text) || !readsAsEnglish(text);
}
