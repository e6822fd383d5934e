import type { Term } from '../../text/term.js';
import type { Side, Veto } from './veto.js';

const unitAfter = ({ index }: Term, { terms }: Side): Term | undefined =>
  terms[index + 1]?.role === 'unit' ? terms[index + 1] : undefined;

/** A number must keep its unit. */
export const units: Veto = {
  reason: 'veto:numeric',
  why: 'a unit differs',
  find(own, other) {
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
