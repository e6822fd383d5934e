import { MONTHS, WEEKDAYS } from '../../gate/grammar.js';
import type { Argument } from './action.js';
import { findWhole, type Setting } from './setting.js';

const RELATIVE_WORDS = `
  now today tonight tomorrow yesterday ago current currently latest recent recently upcoming weekend ytd
  this next last past coming previous`;
const RELATIVE_PHRASES = ['so far', 'to date', 'in \\S+ (?:minute|hour|day|week|month|year)s?'];
const RELATIVE = new RegExp(
  `\\b(?:${[...RELATIVE_WORDS.trim().split(/\s+/), ...WEEKDAYS, ...RELATIVE_PHRASES].join('|')})\\b`,
);

/** A year of this era: by itself, within a date, or opening one like 20261225. */
const YEAR = /(?<!\d)20[1-4]\d(?=$|\D|[01]\d[0-3]\d(?!\d))/;
/** Seconds or milliseconds since 1970. */
const EPOCH = /^[12]\d{9}(?:\d{3})?$/;
const DAY_OR_HOUR = /\d[:/-]\d\d/;
const CALENDAR_FIELD = /(?<![a-z])(?:year|quarter|month|week|day|date|hour|time|since|until|start|end)(?![a-z])/;

interface Evidence {
  /** What the user has lately said. */
  said: string;
  setting: Setting;
}

function namesPartOfDate(field: string, text: string): boolean {
  const words = field.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  const isNumbered = CALENDAR_FIELD.test(words) && /^q?\d+$/.test(text);
  return (
    isNumbered || DAY_OR_HOUR.test(text) || text.split(/\W+/).some((word) => MONTHS.has(word) || WEEKDAYS.has(word))
  );
}

/** Whether the model must have known the date to give this value, as it must for "tomorrow" or for "May 20th". */
export function comesFromClock({ field, value }: Argument, evidence: Evidence): boolean {
  const text = String(value).toLowerCase();
  const said = evidence.said.toLowerCase();
  if (findWhole(said, text) >= 0) return false;
  const year = YEAR.exec(text)?.[0];
  const isMoment = year !== undefined || EPOCH.test(text);
  if (RELATIVE.test(said)) return isMoment || namesPartOfDate(field, text);
  return isMoment && !(year && said.includes(year)) && !evidence.setting.mentions(text);
}
