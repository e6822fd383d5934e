import type { Term } from '../../text/term.js';
import type { Side, Veto } from './veto.js';

const unitAfter = ({ index }: Term, { terms }: Side): Term | undefined =>
  terms[index + 1]?.role === 'unit' ? terms[index + 1] : undefined;

/** The unit of "how many ml" or of "per hour", where the other text has none like it. */
const askedUnit = ({ unmatched, terms }: Side, cue: string): Term | undefined =>
  unmatched.find(({ role, index }) => role === 'unit' && terms[index - 1]?.text.toLowerCase() === cue);

/** A number must keep its unit, and so must a rate and an amount that is asked for. */
export const units: Veto = {
  reason: 'veto:numeric',
  why: 'a unit differs',
  find(own, other) {
    const cue = ['how many', 'per'].find((words) => askedUnit(own, words) && askedUnit(other, words));
    if (cue) return askedUnit(own, cue);
    const unitsOf = (side: Side): [string, Term][] =>
      side.terms.flatMap((term) => {
        const unit = term.role === 'number' && unitAfter(term, side);
        return unit ? [[term.key, unit]] : [];
      });
    const theirs = unitsOf(other);
    const [measured, measures] = [
      new Set(theirs.map(([amount]) => amount)),
      new Set(theirs.map(([amount, { key }]) => `${amount} ${key}`)),
    ];
    return unitsOf(own).find(
      ([amount, { key }]) => measured.has(amount) && !measures.has(`${amount} ${key}`) && !other.keys.has(key),
    )?.[1];
  },
};
