import { type Reading, startsSentence, type Term } from '../text/term.js';
import { wordSet } from '../text/word-lists.js';
import type { Matching, Pair } from './match.js';

const OPERATIONS = wordSet('case-sensitive operations');
const LABELLED = wordSet('labelled nouns');

const isOperation = ({ key, word }: Term): boolean => OPERATIONS.has(key) || OPERATIONS.has(word.toLowerCase());

/** The pronoun "I" and a label, as in "vitamin c", may be written in either case. */
function isLoneLetter(term: Term, { terms }: Reading): boolean {
  return /^\p{L}$/u.test(term.text) && term.role !== 'person' && !LABELLED.has(terms[term.index - 1]?.key ?? '');
}

/** A lone letter, or what is to be encoded, hashed or reversed, in another letter case. */
export function recasedOperand({ a, b, pairs }: Matching): Pair | undefined {
  const operates = a.terms.some(isOperation) && !a.terms.some(({ key }) => key === 'how');
  return pairs.find(({ a: x, b: y }) => {
    if (x.text === y.text || x.text.toLowerCase() !== y.text.toLowerCase()) return false;
    const opensProse = (term: Term): boolean => startsSentence(term) && !term.pause.includes(':');
    if (isLoneLetter(x, a) || isLoneLetter(y, b)) return true;
    return operates && !isOperation(x) && x.key !== 'i' && !opensProse(x) && !opensProse(y);
  });
}
