import type { Profile } from '../../core/gate-options.js';
import type { Reason } from '../../core/reasons.js';
import type { Gate } from '../../gate/gate.js';
import type { Reading, Term } from '../../text/term.js';
import type { Argument } from './action.js';
import { sameCase, type Witness } from './letter-case.js';
import { sameRoles } from './roles.js';
import type { Setting } from './setting.js';
import { isSpecific, residue, statementOf } from './wording.js';

/** The present request, as the rules read it. */
export interface Situation {
  asked: Reading;
  setting: Setting;
  gate: Gate;
  principal: string;
  profile: Profile;
}

/** Why a decision made for `stored` is about something other than the present request, if it is. */
export function mismatch(
  values: readonly Argument[],
  stored: Reading,
  { asked }: Situation,
  witnesses: readonly Witness[] = [],
): Reason | undefined {
  const lacksValue = values.some((value) => statementOf(value, stored) && !statementOf(value, asked));
  if (lacksValue || !sameCase(values, { asked, stored }, witnesses)) return 'consensus:unsupported_argument';
  return sameRoles(values, asked, stored) && sameSources(values, asked, stored) ? undefined : 'veto:order';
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
export function isSupported(values: readonly Argument[], { asked, setting, gate }: Situation): boolean {
  const hasSource = residue(asked, values).some(isSpecific);
  const keys = new Set(asked.terms.map(({ key }) => key));
  return values.every((argument) => {
    const text = String(argument.value);
    if (typeof argument.value === 'boolean' || hasSource || statementOf(argument, asked)) return true;
    if (setting.mentions(text)) return true;
    // A search query, made of the request's own words.
    const words = residue(gate.read(text), []);
    return words.length > 0 && words.every(({ key }) => keys.has(key));
  });
}
