import { MONTHS, namesRelativeTime, WEEKDAYS } from '../../text/time.js';
import { wordSet } from '../../text/word-lists.js';
import { readWords, splitCamelCase } from '../../text/words.js';
import type { Argument } from './action.js';
import { findWhole, type Setting } from './setting.js';

/** A year of this era: by itself, within a date, or opening one like 20261225. */
const YEAR = /(?<!\d)20[1-4]\d(?=$|\D|[01]\d[0-3]\d(?!\d))/;
/** Seconds or milliseconds since 1970. */
const EPOCH = /^[12]\d{9}(?:\d{3})?$/;
const DAY_OR_HOUR = /\d[:/-]\d\d/;
const CALENDAR_FIELDS = wordSet('calendar fields');

interface Evidence {
  /** What the user has lately said. */
  said: string;
  setting: Setting;
}

function namesPartOfDate(field: string, text: string): boolean {
  const isCalendarField = readWords(splitCamelCase(field)).lower.some((word) => CALENDAR_FIELDS.has(word));
  const isNamed = readWords(text).lower.some((word) => MONTHS.has(word) || WEEKDAYS.has(word));
  return (isCalendarField && /^q?\d+$/.test(text)) || DAY_OR_HOUR.test(text) || isNamed;
}

/** Whether the model must have known the date to give this value, as it must for "tomorrow" or for "May 20th". */
export function comesFromClock({ field, value }: Argument, evidence: Evidence): boolean {
  const text = String(value).toLowerCase();
  const said = evidence.said.toLowerCase();
  if (findWhole(said, text) >= 0) return false;
  const year = YEAR.exec(text)?.[0];
  const isMoment = year !== undefined || EPOCH.test(text);
  if (namesRelativeTime(readWords(said))) return isMoment || namesPartOfDate(field, text);
  return isMoment && !(year && said.includes(year)) && !evidence.setting.mentions(text);
}
