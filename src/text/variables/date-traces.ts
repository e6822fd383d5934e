import { inCalendar, namesDate, YEAR } from '../time.js';
import { anyOf } from '../word-lists.js';
import { isCapitalised, isNumber, type Words } from '../words.js';

/** Names of months that are everyday words too. */
const EVERYDAY = new Set(['may', 'mar']);

/** Matches whole words of `Words.plain`, which is in lower case and has no accents or punctuation. */
const wholeWords = (...patterns: string[]): RegExp => new RegExp(`(?<![^ ])(?:${patterns.join('|')})(?![^ ])`, 'g');

const UNIT = `(?:${anyOf('calendar units')}|\\w+wochen?)`;
const DURATION = wholeWords(`(?:\\d+|${anyOf('cardinals')}) (?:more |full |business |working )?${UNIT}`);
const RATE = wholeWords(`(?:an?|per|each|every|same) ${UNIT}`);
const CALENDAR_UNIT = wholeWords(UNIT);
const ABOUT_THE_CLOCK = wholeWords(
  anyOf('calendar topics'),
  'how (?:long|far|many \\w+) (?:\\w+ ){0,4}(?:until|till|til|since|left|away|off)',
  '(?:this|next|last|coming) \\w+day|(?:is|has) (?:\\w+ ){1,4}(?:passed|begun)',
  '(?:is it|are we in) (?:still |already |an? |the )?(?:\\w+day|weekend|spring|summer|autumn|fall|winter|q \\d)',
);
const UNSPACED_CLOCK = /今[天日年月週]|[明昨][天日年]|[几幾何][天日号號月岁歲歳]|多少天|星期|曜日|오늘|내일|며칠/;
const COUNTS_FROM_NOW = wholeWords(
  anyOf('days near today'),
  `${UNIT} (?:ago|away|left|to go|remain\\w*|until|old|from now)`,
  'week \\d+|q [1-4]|(?:this|next|last) (?:week|month|quarter|year)',
);
const FIXED_LENGTH = wholeWords(anyOf('fixed lengths of time'));

const holds = (text: string, pattern: RegExp): boolean => text.search(pattern) >= 0;

/** A lone day or month is any small number. Two of the value's numbers side by side, or "the 25th", quote it. */
function quotesNumbers(value: Words, text: Words): boolean {
  const own = value.lower.filter(isNumber);
  const used = text.lower.filter(isNumber);
  const paired = used.filter((number, at) => number !== used[at + 1] && own.includes(used[at + 1] ?? ''));
  const ordinals: string[] = text.plain.match(/\b\d\d?(?= (?:st|nd|rd|th)\b)/g) ?? [];
  return own.some((number) => (number.length > 2 ? used : [...paired, ...ordinals]).includes(number));
}

/** No list holds every way to ask about the calendar, so any unit of it counts, but for "30 years" or "per month". */
function asksAboutCalendar(asked: Words): boolean {
  return (
    holds(asked.plain, ABOUT_THE_CLOCK) ||
    holds(asked.plain.replace(DURATION, '').replace(RATE, ''), CALENDAR_UNIT) ||
    UNSPACED_CLOCK.test(asked.text) ||
    namesDate(asked)
  );
}

/** A month, weekday, coming year or count of days that the question did not name may be worked out from the date. */
function worksOutDate(value: Words, asked: Words, said: Words): boolean {
  const thisYear = Number(value.lower.find((word) => YEAR.test(word)));
  const isCalendarWord = (word: string, at: number): boolean =>
    YEAR.test(word)
      ? Number(word) >= thisYear - 1
      : inCalendar(word) && (!EVERYDAY.has(word) || isCapitalised(said.written[at] as string));
  const isNew = (duration: string): boolean => !asked.plain.includes(duration);
  return (
    said.lower.some((word, at) => isCalendarWord(word, at) && !asked.lower.includes(word)) ||
    holds(said.plain, COUNTS_FROM_NOW) ||
    (!holds(asked.plain, FIXED_LENGTH) && (said.plain.match(DURATION) ?? []).some(isNew))
  );
}

export function dependsOnDate(value: Words, asked: Words, said: Words): boolean {
  return asksAboutCalendar(asked) || quotesNumbers(value, said) || worksOutDate(value, asked, said);
}
