/** Scripts written without spaces, or with endings joined on, where a value cannot be looked for as a whole word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/gu;
const WORDS = /\p{L}+|\p{N}+/gu;
const CAPITALISED = /^\p{Lu}/u;
/** What a pattern without a group captures along with the value. */
const GLUE = new Set('the of and is in on at to for with you your are user customer name current date time'.split(' '));
/** Parts of names that are everyday words too. They give a name away only with their capital. */
const EVERYDAY = new Set('de la van von will may mark bill grant page long price day hope'.split(' '));
const SHORTEST_INFLECTED = 4;
const LONGEST_ENDING = 3;

const CALENDAR_LOCALES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'ru'];
const NUMERIC_DATE = /\d[-/.]\d\d?[-/.]\d|\d:\d\d|\d[年月]/;
const ABOUT_THE_CLOCK = new RegExp(
  `\\b(?:${[
    'today|tonight|tomorrow|yesterday|now|ago|yet|overdue|expired|upcoming|how old',
    'how (?:long|many \\w+) (?:\\w+ ){0,4}(?:until|till|since|left|away)',
    '(?:this|next|last|coming) (?:week|weekend|month|quarter|year|\\w+day)',
    'what (?:day|date|time|month|year|season) is it|is it (?:an? |the )?(?:\\w+day|weekend|leap year)',
  ].join('|')})\\b`,
);

/** A text's words, without their accents. */
export interface Words {
  text: string;
  written: string[];
  lower: string[];
  /** The words in lower case, a space between them. */
  plain: string;
}

export function readWords(text: string): Words {
  const spaced = text.replace(UNSPACED, ' ').normalize('NFKD').replace(/\p{M}/gu, '');
  const written = (spaced.match(WORDS) ?? []).map((word) => word.replace(/^0+(?=\d)/, ''));
  const lower = written.map((word) => word.toLowerCase());
  return { text, written, lower, plain: lower.join(' ') };
}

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

const isNumber = (word: string): boolean => /^\d/.test(word);

/** "Ann" for "Ann Lee", and "Annas" or "Анне" for "Anna" or "Анна". */
function mentions({ written, lower }: Words, word: string): boolean {
  const stem = word.length >= SHORTEST_INFLECTED && !isNumber(word) ? word.slice(0, -1) : word;
  return lower.some((used, at) => {
    if (used === word && !EVERYDAY.has(word)) return true;
    const longest = word.length + (stem === word ? 1 : LONGEST_ENDING);
    return used.startsWith(stem) && used.length <= longest && CAPITALISED.test(written[at] as string);
  });
}

/** A lone day or month is any small number. Two of the value's numbers side by side, or "the 25th", quote it. */
function quotesNumbers(value: Words, text: Words): boolean {
  const own = value.lower.filter(isNumber);
  const used = text.lower.filter(isNumber);
  const paired = used.filter((number, at) => number !== used[at + 1] && own.includes(used[at + 1] ?? ''));
  const ordinals: string[] = text.plain.match(/\b\d\d?(?= (?:st|nd|rd|th)\b)/g) ?? [];
  return own.some((number) => (number.length > 2 ? used : [...paired, ...ordinals]).includes(number));
}

function dependsOnDate(value: Words, asked: Words, said: Words): boolean {
  // A month or weekday that the question did not name may have been worked out from the date.
  const newToAnswer = (word: string): boolean => calendarWords().has(word) && !asked.lower.includes(word);
  return (
    ABOUT_THE_CLOCK.test(asked.plain) ||
    quotesNumbers(value, said) ||
    [...new Set(said.lower)].some((word) => newToAnswer(word) && mentions(said, word)) ||
    /\b(?:today|tomorrow|yesterday)\b/.test(said.plain)
  );
}

/** Whether a question or its answer shows a trace of a variable's value. */
export function leavesTrace(text: string, asked: Words, said: Words): boolean {
  const value = readWords(text);
  const inCalendar = (word: string): boolean => calendarWords().has(word);
  const namesDay = value.lower.some(inCalendar) && (value.lower.some(isNumber) || value.lower.every(inCalendar));
  const isDate = namesDay || NUMERIC_DATE.test(text);
  if (isDate && dependsOnDate(value, asked, said)) return true;
  // One pattern may capture a date together with something else, such as a name.
  const ownWords = value.lower.filter((word) => !isDate || !(isNumber(word) || inCalendar(word) || word.length <= 2));
  // An initial is a letter that any text has.
  const telling = ownWords.filter(
    (word) => (word.length > 1 && !GLUE.has(word)) || isNumber(word) || value.lower.length === 1,
  );
  const signs = isDate ? [] : (text.match(UNSPACED) ?? []);
  return [asked, said].some(
    (words) =>
      words.text.includes(text) ||
      signs.some((sign) => words.text.includes(sign)) ||
      telling.some((word) => mentions(words, word)),
  );
}
