import { inCalendar, isDate } from '../time.js';
import { wordSet } from '../word-lists.js';
import { isCapitalised, isNumber, readWords, splitCamelCase, UNSPACED, type Words } from '../words.js';
import { dependsOnDate } from './date-traces.js';

const LABELS = wordSet('labels of values');
const EVERYDAY = wordSet('everyday name parts');
const SHORTEST_INFLECTED = 4;
const LONGEST_ENDING = 3;
/** A shorter word stands inside too many others: "ann" in "cannot". */
const SHORTEST_EMBEDDED = 4;
const SHORTEST_NICKNAME = 3;

const TOKENS = /["'`“‘*]?[\p{L}\p{M}\p{N}_.@#/+-]+["'`”’*]?/gu;
/** An address, a path, a user name or a word in quotes, in which words run together. */
const HANDLE = /[\d_@#/]|\p{L}\.\p{L}|^["'`“‘*].*["'`”’*]$/u;

/** "Ann" for "Ann Lee", and "Annas" or "Анне" for "Anna" or "Анна". */
function mentions({ written, lower }: Words, word: string): boolean {
  const stem = word.length >= SHORTEST_INFLECTED && !isNumber(word) ? word.slice(0, -1) : word;
  return lower.some((used, at) => {
    if (used === word && !EVERYDAY.has(word)) return true;
    if (!isCapitalised(written[at] as string)) return false;
    const longest = word.length + (stem === word ? 1 : LONGEST_ENDING);
    return (used.startsWith(stem) && used.length <= longest) || shortens(used, word);
  });
}

/** "Chris" for "Christopher", and "Ann" for "annlee92". */
function shortens(used: string, word: string): boolean {
  return used.length >= SHORTEST_NICKNAME && !LABELS.has(used) && (word.startsWith(used) || word.endsWith(used));
}

/** "jsmith" for "John Smith"; "annlee", "alee", "DevAnn" or "anndev@example.com" for "Ann Lee". */
function joins(words: Words, names: string[]): boolean {
  const handles = readWords((words.text.match(TOKENS) ?? []).filter((token) => HANDLE.test(token)).join(' '));
  const parts = readWords(splitCamelCase(words.text));
  return names.some((name) => {
    if (name.length < 2) return false;
    const others = names.filter((other) => other !== name);
    const initials = others.map((other) => other.charAt(0));
    const withInitials = [...initials, initials.join('')].flatMap((letters) => [letters + name, name + letters]);
    const standsOut = name.length >= SHORTEST_EMBEDDED && !EVERYDAY.has(name);
    return (
      (standsOut ? words : handles).plain.includes(name) ||
      others.some((other) => other.length > 1 && words.plain.includes(name + other)) ||
      withInitials.some((joined) => joined !== name && words.lower.includes(joined)) ||
      mentions(parts, name)
    );
  });
}

/** A value as it is written, in its parts, and as an address would spell it: "mueller" for "Müller". */
function spellingsOf(text: string): Words[] {
  const spelledOut = text.normalize('NFD').replaceAll('\u0308', 'e').replaceAll('ß', 'ss');
  return [...new Set([text, splitCamelCase(text), spelledOut])].map(readWords);
}

/** Whether a question or its answer shows a trace of a variable's value. */
export function leavesTrace(text: string, asked: Words, said: Words): boolean {
  const value = readWords(text);
  const dated = isDate(value);
  if (dated && dependsOnDate(value, asked, said)) return true;
  const showsIn = (words: Words, { lower }: Words): boolean => {
    // One pattern may capture a date together with something else, such as a name.
    const own = lower.filter((word) => !dated || !(isNumber(word) || inCalendar(word) || word.length <= 2));
    // An initial is left out, since one letter turns up in any text.
    const telling = own.filter(
      (word) => (word.length > 1 && !LABELS.has(word)) || isNumber(word) || lower.length === 1,
    );
    const names = own.filter((word) => !isNumber(word) && !LABELS.has(word));
    return telling.some((word) => mentions(words, word)) || (names.length > 0 && joins(words, names));
  };
  const signs = dated ? [] : (text.match(UNSPACED) ?? []);
  return [asked, said].some(
    (words) =>
      words.text.includes(text) ||
      signs.some((sign) => words.text.includes(sign)) ||
      spellingsOf(text).some((spelling) => showsIn(words, spelling)),
  );
}
