import type { Term } from '../../text/term.js';
import { wordSet } from '../../text/word-lists.js';
import type { Side, Veto } from './veto.js';

const VAGUE = wordSet('vague number words');
const NEAR = 24;

/** "2nd" is "2", "7:00" is "7", and "5k" is "5000". */
const amountOf = (key: string): string => key.replace(/(?:th|:00)$/, '').replace(/^(\d+)k$/i, '$1000');

/** The numbers of a text, with those that are part of a word, as in "2FA" or "10-15". */
function amountsIn({ terms }: Side): Set<string> {
  const within = ({ role, key }: Term): string[] => (role === 'literal' && key.match(/\d+(?:[.:]\d+)*k?/g)) || [];
  return new Set(terms.flatMap((term) => (term.role === 'number' ? [term.key] : within(term))).map(amountOf));
}

/** The 2 of "remind me 2 call", where the other text has "me to call". */
function isTextSpeak({ text, start, end }: Term, own: Side, other: Side): boolean {
  const word = { 2: 'to', 4: 'for' }[text];
  const [before] = /[a-z]+ $/i.exec(own.text.slice(Math.max(0, start - NEAR), start)) ?? [];
  const [after] = /^ [a-z]+/i.exec(own.text.slice(end, end + NEAR)) ?? [];
  return (
    Boolean(word && before && after) && other.text.toLowerCase().includes(`${before}${word}${after}`.toLowerCase())
  );
}

function ownNumbers(own: Side, other: Side): Term[] {
  const theirs = amountsIn(other);
  return own.unmatched.filter(
    (term) => term.role === 'number' && !theirs.has(amountOf(term.key)) && !isTextSpeak(term, own, other),
  );
}

/** Each number must be in both texts. A word such as "one" or "first" counts only against another number. */
export const numbers: Veto = {
  reason: 'veto:numeric',
  why: 'a number differs',
  find(own, other) {
    const [mine, theirs] = [ownNumbers(own, other), ownNumbers(other, own)];
    const counts = ({ word }: Term): boolean => word !== 'one';
    return mine.find((term) => !VAGUE.has(term.word) || (counts(term) && theirs.some(counts)));
  },
};
