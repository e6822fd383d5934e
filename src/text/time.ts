import { anyOf, wordSet } from './word-lists.js';
import { isNumber, readWords, type Words } from './words.js';

export const MONTHS = wordSet('months');
export const WEEKDAYS = wordSet('weekdays');

const CALENDAR_LOCALES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'ru'];
const NUMERIC_DATE = /\d[-/.]\d\d?[-/.]\d|\d:\d\d|\d[年月]/;
export const YEAR = /^(?:19|20)\d\d$/;
const RELATIVE = new RegExp(
  `(?<![^ ])(?:${anyOf('relative times')}|in (?:\\S+ ){1,2}(?:minute|hour|day|week|month|year)s?)(?![^ ])`,
);

let calendar: Set<string> | undefined;

/** The names of months and weekdays. */
function calendarWords(): Set<string> {
  const namesIn = (locale: string, part: 'month' | 'weekday', length: 'long' | 'short'): string[] => {
    const format = new Intl.DateTimeFormat(locale, { [part]: length, timeZone: 'UTC' });
    // A step of 32 days passes through every month and every weekday.
    return Array.from({ length: 12 }, (_, step) => readWords(format.format(step * 32 * 86_400_000)).lower).flat();
  };
  calendar ??= new Set([
    ...CALENDAR_LOCALES.flatMap((locale) => [
      ...namesIn(locale, 'month', 'long'),
      ...namesIn(locale, 'weekday', 'long'),
    ]),
    ...namesIn('en', 'month', 'short'),
  ]);
  return calendar;
}

export const inCalendar = (word: string): boolean => calendarWords().has(word);

/** Whether a short value is a date or a time of day. */
export function isDate({ text, lower }: Words): boolean {
  return (lower.some(inCalendar) && (lower.some(isNumber) || lower.every(inCalendar))) || NUMERIC_DATE.test(text);
}

/** Whether a text holds a date or a year anywhere. */
export function namesDate({ text, lower }: Words): boolean {
  const besideNumber = (at: number): boolean => lower.slice(Math.max(0, at - 3), at + 2).some(isNumber);
  return NUMERIC_DATE.test(text) || lower.some((word, at) => YEAR.test(word) || (inCalendar(word) && besideNumber(at)));
}

/** Whether a text names a time by its distance from now, as "tomorrow" and "in 3 days" do. */
export const namesRelativeTime = ({ plain }: Words): boolean => RELATIVE.test(plain);
