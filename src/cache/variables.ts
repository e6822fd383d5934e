import { isObject } from '../core/json.js';
import type { Settings } from '../core/options.js';

const WORDS = /\p{L}[\p{L}\p{M}]*|\p{N}+/gu;
/** Scripts written without spaces, where a value cannot be looked for as a whole word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;
const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ');

export interface Variable {
  name: string;
  value: string;
}

/** Takes the declared variables out of a system prompt. A pattern's first group, if it has one, is the value. */
export function maskVariables(
  system: unknown,
  patterns: Settings['variables'],
): { masked: unknown; found: Variable[] } {
  const found: Variable[] = [];
  const maskText = (text: string, [name, pattern]: [string, RegExp]): string => {
    let masked = '';
    let end = 0;
    for (const { indices } of text.matchAll(pattern)) {
      const span = indices?.[1] ?? indices?.[0];
      if (!span || span[0] === span[1]) continue;
      found.push({ name, value: text.slice(...span) });
      masked += `${text.slice(end, span[0])}\0${name}\0`;
      end = span[1];
    }
    return masked + text.slice(end);
  };
  const mask = (value: unknown): unknown => {
    if (typeof value === 'string') return Object.entries(patterns).reduce(maskText, value);
    if (Array.isArray(value)) return value.map(mask);
    if (!isObject(value) || 'toJSON' in value) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, mask(member)]));
  };
  return { masked: mask(system), found };
}

function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (plain.match(WORDS) ?? []).map((word) => word.replace(/^0+(?=\d)/, ''));
}

/** The words that would give a value away: "Ann" for "Ann Lee", and "December" or "Friday" for "2026-12-25". */
function tracesOf({ value }: Variable): string[] {
  const words = wordsOf(value);
  const isDate = /\d[-/.]\d\d?[-/.]\d/.test(value) || words.some((word) => MONTHS.includes(word));
  if (!isDate) return words;
  // A lone day or month is any small number; a date that is really quoted has its year, month or weekday.
  const calendar = [...MONTHS.filter((month) => month !== 'may'), ...WEEKDAYS];
  return [...words.filter((word) => word.length > 2), ...calendar];
}

/** Whether an exchange may depend on a variable: it shows a trace of the value, or the question asks about it. */
export function dependsOnVariables(variables: readonly Variable[], question: string, answer: string): boolean {
  if (variables.length === 0) return false;
  // JSON's escapes would glue a letter to the word after a line break.
  const exchange = `${question}\n${answer.replace(/\\[nrt]/g, ' ')}`;
  const used = new Set(wordsOf(exchange));
  const asked = wordsOf(question).join(' ');
  return variables.some(
    (variable) =>
      (UNSPACED.test(variable.value) ? [...variable.value].some((sign) => exchange.includes(sign)) : false) ||
      tracesOf(variable).some((trace) => used.has(trace)) ||
      (wordsOf(variable.value).length === 0 && exchange.includes(variable.value)) ||
      wordsOf(variable.name).some((word) => new RegExp(`\\b(?:my|our) (?:\\S+ )?${word}\\b`).test(asked)),
  );
}
