import type { Term } from '../text/term.js';
import { wordSet } from '../text/word-lists.js';
import type { Side } from './vetoes/veto.js';

const JARGON = wordSet('jargon');

/** "twelve" and "12"; "peru" and "Peru", but not "turkey" and "Turkey", which may be two things. */
function isOtherSpelling(term: Term, twin: Term): boolean {
  // "Half an hour" is read as 30 minutes, but it is not "30 hour".
  if (term.word === 'half' || twin.word === 'half') return false;
  if (term.role === 'number' && twin.role === 'number') return /^\d+$/.test(term.text) !== /^\d+$/.test(twin.text);
  const word = term.text.toLowerCase();
  const isOnlyName = word.length > 2 && (JARGON.has(word) || (term.entry?.proper === true && !term.entry.common));
  return isOnlyName && word === twin.text.toLowerCase() && [term.text, twin.text].includes(word);
}

/** A text with the other's spelling of their numbers and known names, which the verifier would take for differences. */
export const respell = ({ text, twins }: Side): string =>
  [...twins]
    .filter(([term, twin]) => !term.fixed && isOtherSpelling(term, twin))
    .sort(([x], [y]) => y.start - x.start)
    .reduce((whole, [{ start, end }, twin]) => whole.slice(0, start) + twin.text + whole.slice(end), text);
