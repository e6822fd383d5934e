import { isCapitalised, isNumber, readWords, type Words } from './words.js';

const CALENDAR_LOCALES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'ru'];
const NUMERIC_DATE = /\d[-/.]\d\d?[-/.]\d|\d:\d\d|\d[年月]/;
const YEAR = /^(?:19|20)\d\d$/;
/** Names of months that are everyday words too. */
const EVERYDAY = new Set(['may', 'mar']);

const anyOf = (...patterns: string[]): RegExp => new RegExp(`(?<![^ ])(?:${patterns.join('|')})(?![^ ])`, 'g');

// These patterns read `Words.plain`: lower case, without accents or punctuation.
const UNIT = `(?:${[
  '(?:day|sleep|week|weekend|fortnight|month|quarter|year|decade)s?',
  'tag(?:e|en)|\\w*wochen?|monat(?:e|en)?|quartal|jahr(?:e|en)?',
  'jours?|semaines?|mois|trimestre|ans|annees?',
  'dias?|semanas?|mes(?:es|e|i)?|anos?|giorn[oi]|settiman[ae]|ann[oi]',
  'dag(?:en)?|weken|maand(?:en)?|jaar',
  'день|дн(?:я|еи)|недел[яиь]|месяц(?:а|ев)?|года?|лет',
].join('|')})`;
const COUNT = '(?:\\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\\w+teen|\\w+ty)';
const DURATION = anyOf(`${COUNT} (?:more |full |business |working )?${UNIT}`);
const RATE = anyOf(`(?:an?|per|each|every|same) ${UNIT}`);
const CALENDAR_UNIT = anyOf(UNIT);

const PRESENT = 'today|tonight|tomorrow|yesterday|heute|gestern|aujourd hui|demain|hoy|ayer|oggi|hoje|vandaag|сегодня';
const ABOUT_THE_CLOCK = anyOf(
  PRESENT,
  'now|ago|yet|overdue|expired|upcoming|countdown|so far|to date|in the (?:past|future)',
  'how old|old enough|age|born|birthday|anniversary|wie alt|edad|idade|hoe oud',
  'weekday|workday|season|semester|zodiac|daylight saving|(?:the|what|which|current) date|(?:what|current) time',
  'christmas|xmas|easter|thanksgiving|halloween|ramadan|diwali|hanukkah',
  'how (?:long|far|many \\w+) (?:\\w+ ){0,4}(?:until|till|til|since|left|away|off)|how long (?:has|have|before)',
  '(?:this|next|last|coming) \\w+day|when (?:is|s|was) the (?:next|last)|(?:is|has) (?:\\w+ ){1,4}(?:passed|begun)',
  '(?:is it|are we in) (?:still |already |an? |the )?(?:\\w+day|weekend|spring|summer|autumn|fall|winter|q \\d)',
);
const UNSPACED_CLOCK = /今[天日年月週]|[明昨][天日年]|[几幾何][天日号號月岁歲歳]|多少天|星期|曜日|오늘|내일|며칠/;
const COUNTS_FROM_NOW = anyOf(
  PRESENT,
  `${UNIT} (?:ago|away|left|to go|remain\\w*|until|old|from now)`,
  'week \\d+|q [1-4]|(?:this|next|last) (?:week|month|quarter|year)',
);
/** Asks for a length of time that is the same on any day. */
const FIXED_LENGTH = anyOf(
  'takes?|lasts?|often|keep|kept|valid for|duration|period|policy|warranty|trial|refunds?|returns?|shipping|delivery',
);

const holds = (text: string, pattern: RegExp): boolean => text.search(pattern) >= 0;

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

export function isDate({ text, lower }: Words): boolean {
  return (lower.some(inCalendar) && (lower.some(isNumber) || lower.every(inCalendar))) || NUMERIC_DATE.test(text);
}

/** A lone day or month is any small number. Two of the value's numbers side by side, or "the 25th", quote it. */
function quotesNumbers(value: Words, text: Words): boolean {
  const own = value.lower.filter(isNumber);
  const used = text.lower.filter(isNumber);
  const paired = used.filter((number, at) => number !== used[at + 1] && own.includes(used[at + 1] ?? ''));
  const ordinals: string[] = text.plain.match(/\b\d\d?(?= (?:st|nd|rd|th)\b)/g) ?? [];
  return own.some((number) => (number.length > 2 ? used : [...paired, ...ordinals]).includes(number));
}

/** Whether a date is past, or how far off it is, depends on the day of asking. */
function namesDate({ text, lower }: Words): boolean {
  const besideNumber = (at: number): boolean => lower.slice(Math.max(0, at - 3), at + 2).some(isNumber);
  return NUMERIC_DATE.test(text) || lower.some((word, at) => YEAR.test(word) || (inCalendar(word) && besideNumber(at)));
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
