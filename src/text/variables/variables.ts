import { isObject } from '../../core/json.js';
import type { Settings } from '../../core/options.js';
import { inCalendar, isDate } from '../time.js';
import { readWords, splitCamelCase, type Words } from '../words.js';
import { addressesSomebody } from './address.js';
import { leavesTrace } from './traces.js';

/** Anything longer is no name or date, and may hold instructions. It stays in the scope. */
const LONGEST_VALUE = 100;
const ABOUT_THE_ASKER =
  /\b(?:who am i|about me|(?:greet|call|address|introduce) me|my (?:\S+ )?(?:name|surname|initials|signature))\b/;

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
      if (!span || span[0] < end || span[0] === span[1] || span[1] - span[0] > LONGEST_VALUE) continue;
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

function mayBeName({ value }: Variable): boolean {
  const words = readWords(value);
  return !isDate(words) || words.written.some((word) => /^\p{Lu}\p{Ll}/u.test(word) && !inCalendar(word.toLowerCase()));
}

function asksFor({ name }: Variable, asked: Words): boolean {
  const owned = [...asked.plain.matchAll(/\b(?:my|our) (?=(\S+)(?: (\S+))?)/g)].flatMap((match) => match.slice(1));
  return readWords(splitCamelCase(name)).lower.some((word) => owned.includes(word));
}

/** Whether an exchange may depend on a variable: it shows a trace of the value, or the question asks about it. */
export function dependsOnVariables(variables: readonly Variable[], question: string, answer: string): boolean {
  if (variables.length === 0) return false;
  const asked = readWords(question);
  // JSON's escapes would glue a letter to the word after a line break.
  const said = readWords(answer.replace(/\\[nrt]/g, ' '));
  if (ABOUT_THE_ASKER.test(asked.plain)) return true;
  // A nickname or a title shows no trace of the name that it was made from.
  if (variables.some(mayBeName) && addressesSomebody(answer.replaceAll('\\n', '\n'))) return true;
  return variables.some((variable) => asksFor(variable, asked) || leavesTrace(variable.value, asked, said));
}
