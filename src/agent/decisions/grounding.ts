import type { Judge } from '../../cache/judge.js';
import type { Reason } from '../../core/reasons.js';
import type { Reading, Term } from '../../gate/term.js';
import type { Argument } from './action.js';
import { sameRoles } from './roles.js';
import type { Setting } from './setting.js';
import { isSpecific, residue, statementOf } from './wording.js';

/** The present request, as the rules read it. */
export interface Situation {
  asked: Reading;
  setting: Setting;
  judge: Judge;
}

/** Why a decision made for `stored` is about something other than the present request, if it is. */
export function mismatch(values: readonly Argument[], stored: Reading, { asked }: Situation): Reason | undefined {
  const lacksValue = values.some((value) => statementOf(value, stored) && !statementOf(value, asked));
  if (lacksValue || !sameCase(values, asked, stored)) return 'consensus:unsupported_argument';
  return sameRoles(values, asked, stored) && sameSources(values, asked, stored) ? undefined : 'veto:order';
}

const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

/** What the model copied letter for letter may be case-sensitive. Where it made "aapl" into "AAPL", it is not. */
function sameCase(values: readonly Argument[], asked: Reading, stored: Reading): boolean {
  const used = new Set(values.flatMap(({ value }) => (typeof value === 'string' ? wordsOf(value) : [])));
  const [here, there] = [[...new Set(wordsOf(asked.text))], [...new Set(wordsOf(stored.text))]];
  const [spelledHere, spelledThere] = [byLowerCase(here), byLowerCase(there)];
  const copied = there.filter((word) => used.has(word)).map((word) => word.toLowerCase());
  return copied.every((word) => !spelledHere.has(word) || spelledHere.get(word) === spelledThere.get(word));
}

/** Every spelling of each word, in order. */
function byLowerCase(words: readonly string[]): Map<string, string> {
  const spellings = new Map<string, string>();
  for (const word of words) spellings.set(word.toLowerCase(), `${spellings.get(word.toLowerCase()) ?? ''} ${word}`);
  return spellings;
}

/** Values such as USD and EUR come from words whose places cannot be told, so words of one kind must keep their order. */
function sameSources(values: readonly Argument[], asked: Reading, stored: Reading): boolean {
  const unstated = values.filter((value) => typeof value.value !== 'boolean' && !statementOf(value, stored));
  if (new Set(unstated.map(({ field }) => field)).size < 2) return true;
  const [here, there] = [residue(asked, values), residue(stored, values)];
  const placeThere = ({ key }: Term): number => there.findIndex((term) => term.key === key);
  const shared = here.filter((term) => placeThere(term) >= 0);
  return shared.every((term, at) =>
    shared.slice(at).every((later) => later.role !== term.role || placeThere(later) >= placeThere(term)),
  );
}

/** Whether the conversation gives every value, or a name, number or time that it was worked out from. */
export function isSupported(values: readonly Argument[], { asked, setting, judge }: Situation): boolean {
  const hasSource = residue(asked, values).some(isSpecific);
  const keys = new Set(asked.terms.map(({ key }) => key));
  return values.every((argument) => {
    const text = String(argument.value);
    if (typeof argument.value === 'boolean' || hasSource || statementOf(argument, asked)) return true;
    if (setting.mentions(text)) return true;
    // A search query, made of the request's own words.
    const words = residue(judge.read(text), []);
    return words.length > 0 && words.every(({ key }) => keys.has(key));
  });
}
