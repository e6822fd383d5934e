import { isChiefly, type Term } from '../../text/term.js';
import { findRival, MOST_TERMS, type Side, type Veto } from './veto.js';

const OWNERS = /^(?:my|your|his|her)$/;

/** A misspelt word passes for a name. It has the first letter of the word meant, and all but one of the others. */
function isTypo({ word, entry }: Term, { word: meant, entry: known }: Term): boolean {
  const [shorter, longer] = [word, meant].sort((a, b) => a.length - b.length) as [string, string];
  const extra = [...shorter].reduce((letters, letter) => letters.replace(letter, ''), longer);
  return !entry && known?.common === true && word[0] === meant[0] && extra.length <= 1;
}

/** "Turkey" against "turkey", unless one writer uses capitals as usual and the other none at all. */
function isNameOnlyHere([name, word]: [Term, Term], own: Side, other: Side): boolean {
  if (name.role !== 'name' || word.role !== 'word' || word.text !== word.word || !name.entry?.proper) return false;
  if (word.filler === 'a' && name.filler !== 'a') return true;
  const inLongerName = [-1, 1].some((step) => own.terms[name.index + step]?.role === 'name');
  return !inLongerName && name.entry.rarity > 10 && (/\p{Lu}/u.test(other.text) || /^\p{Ll}/u.test(own.text));
}

/** A name in one text only, or another owner: "Peru", "Nepal"; "my name", "your name". */
export const names: Veto = {
  reason: 'veto:entity',
  why: 'they name different things',
  find(own, other) {
    const ownsTheSame = (term: Term, rival: Term): boolean => {
      const owned = own.terms[term.index + 1];
      return (
        OWNERS.test(term.key) &&
        OWNERS.test(rival.key) &&
        isChiefly(owned, 'n') &&
        owned?.key === other.terms[rival.index + 1]?.key
      );
    };
    const rivals = other.unmatched.slice(0, MOST_TERMS);
    return (
      own.unmatched.find((term) => term.role === 'name' && !rivals.some((rival) => isTypo(term, rival))) ??
      [...own.twins].find((twins) => isNameOnlyHere(twins, own, other))?.[0] ??
      findRival(own, other, ownsTheSame)
    );
  },
};
