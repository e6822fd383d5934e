import { startsSentence, type Term } from '../../text/term.js';
import { wordSet } from '../../text/word-lists.js';
import type { Side, Veto } from './veto.js';

const OPERATIONS = wordSet('case-sensitive operations');
const LABELLED = wordSet('labelled nouns');
const AFTER_LABEL = wordSet('words after a label');
const LONGEST_UNIT = 4;
const MIXED_CASE = /\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}/u;

const isOperation = ({ key, word }: Term): boolean => OPERATIONS.has(key) || OPERATIONS.has(word.toLowerCase());

/** Whether a term is a symbol, whose case is part of it: a lone letter, a unit such as "Mbps", a name in code. */
function isSymbol(term: Term, twin: Term, { terms }: Side, code: boolean): boolean {
  const [previous, next] = [terms[term.index - 1], terms[term.index + 1]];
  if ((term.role !== 'name' && term.role !== 'literal') || /^[a-z](?:\+\+|#)$/i.test(term.text)) return false;
  if (term.text.length === 1) return !LABELLED.has(previous?.key ?? '') && !AFTER_LABEL.has(next?.word ?? '');
  if (previous?.role === 'number' && !term.pause && !term.entry?.common && term.text.length <= LONGEST_UNIT)
    return true;
  // People write "iphone" and "Github" for the names that they know.
  return MIXED_CASE.test(term.text)
    ? MIXED_CASE.test(twin.text) || (!term.entry && /^[a-z]{2}/.test(term.text))
    : code && !term.entry;
}

/** Capitals are mostly harmless in prose, and never in a symbol or in what is to be encoded, hashed or reversed. */
export const letterCase: Veto = {
  reason: 'veto:identifier',
  why: 'the letter case of a symbol or of an operand differs',
  find(own, other) {
    const spellings = new Set(other.terms.map(({ text }) => text));
    const byLowerCase = new Map(other.terms.map((term) => [term.text.toLowerCase(), term]));
    const operates = own.terms.some(isOperation) && !own.keys.has('how') && !other.keys.has('how');
    const opensProse = (term: Term): boolean => startsSentence(term) && !term.pause.includes(':');
    return own.terms.find((term) => {
      const twin = spellings.has(term.text) ? undefined : byLowerCase.get(term.text.toLowerCase());
      if (!twin || term.key === 'i' || twin.key === 'i') return false;
      const isMeans = /^(?:in|with|using)$/.test(own.terms[term.index - 1]?.key ?? '');
      return (
        isSymbol(term, twin, own, own.code && other.code) ||
        (operates && !isOperation(term) && !isMeans && !opensProse(term) && !opensProse(twin))
      );
    });
  },
};
