import { lemmaOf } from '../../text/lexicon.js';
import type { Term } from '../../text/term.js';
import { unitNamed } from '../../text/units.js';
import { wordSet, wordTable } from '../../text/word-lists.js';
import { findRival, type Side, type Veto } from './veto.js';

const ABBREVIATIONS = wordSet('abbreviations');
const OPERATOR_WORDS = new Map(wordTable('operators').map(([[symbol = ''], words]) => [symbol, words]));
const ARITHMETIC = /^[\d(][\d.+*/^()=-]*[\d)]$/;
/** Words and numbers with only joining marks between them: "train/test", "DENSE_RANK", "sin(x)", "len()". */
const COMPOUND = /^[a-z\d]+(?:(?:[_./]|\((?=\w+\)$))[a-z\d]+)*(?:\(?\))?$/i;

/** "Part B" is not "Part D". */
const isLetter = ({ role, text }: Term): boolean => role === 'name' && text.length === 1;

const isCamelCase = ({ text }: Term): boolean => /^[a-z]{2,}[A-Z][a-z]/.test(text);

/** The operator that a word between two numbers stands for: "10 times 3". */
function operatorOf({ key, index }: Term, { terms }: Side): string | undefined {
  const isNumber = (step: number): boolean => terms[index + step]?.role === 'number';
  if (key === 'and' || !isNumber(-1) || !isNumber(terms[index + 1]?.word === 'by' ? 2 : 1)) return undefined;
  return [...OPERATOR_WORDS].find(([, words]) => words.includes(key))?.[0];
}

/** Without the prose that clings to it. The letter case of a plain name, such as "EC2", is for another veto. */
function bare({ text }: Term): string {
  const core = text.replace(/(?<=\w)(?:['’]s|[;:])$/, '').replace(/^(\d+)\(([a-z])\)$/, '$1$2');
  return /^[a-z\d][a-z\d-]*(?:\+\+?|#|\.js)?$/i.test(core) ? core.toLowerCase() : core;
}

/** Whether the other text says it in plain words: "dense rank", "kilometres per hour", "a json file", "Disney Plus". */
function isInWords(term: Term, { terms }: Side, other: Side): boolean {
  const isExtension = /^(?:file|package|archive|format)$/.test(terms[term.index + 1]?.key ?? '');
  const name = bare(term)
    .replace(isExtension ? /^\./ : /^$/, '')
    .replace(/(?<=[a-z]{3})\+$/, '_plus')
    .replace(/\.js$/, other.keys.has('js') ? '.js' : 'js');
  if (!COMPOUND.test(name)) return false;
  const prose = other.terms.filter(({ role }) => role !== 'literal');
  const places = (name.match(/[a-z\d]+/gi) ?? []).map((part) => {
    const keys = [lemmaOf(part.toLowerCase()), unitNamed(part, true)];
    return prose.findIndex(({ key, text }) => keys.includes(key) || text.toLowerCase() === part.toLowerCase());
  });
  // "3/4" and "1.2" are not any 3 and 4, nor "a/b" any a and b.
  return /[a-z]{2}/i.test(name) && places.every((place, at) => place > (places[at - 1] ?? -1));
}

function isSpelledOut(term: Term, own: Side, other: Side): boolean {
  const { text } = term;
  if (isInWords(term, own, other)) return true;
  if (ABBREVIATIONS.has(text.toLowerCase()) || other.keys.has(text.replace(/^(\d+)k$/i, '$1000'))) return true;
  if (OPERATOR_WORDS.get(text)?.some((word) => other.keys.has(word) && !own.keys.has(word))) return true;
  // "2+2" is "2 + 2".
  const sums = ({ text }: Side): string[] => text.replace(/ ([-+*/^=]) (?=[\d(])/g, '$1').split(/[\s?]+/);
  return sums(own).some((sum) => ARITHMETIC.test(sum) && sum.includes(text) && sums(other).includes(sum));
}

/** Whatever is neither a word nor a number must be in both texts: ids, flags, paths, operators, code. */
export const identifiers: Veto = {
  reason: 'veto:identifier',
  why: 'an identifier, an operator or a piece of code differs',
  find(own, other) {
    const literals = own.unmatched.filter(({ role }) => role === 'literal');
    const theirs = new Set(literals.length > 0 ? other.terms.map(bare) : []);
    return (
      literals.find((term) => !theirs.has(bare(term)) && !isSpelledOut(term, own, other)) ??
      [isLetter, isCamelCase]
        .map((is) => (other.unmatched.some(is) ? own.unmatched.find(is) : undefined))
        .find(Boolean) ??
      findRival(own, other, (term, rival) => {
        const operator = operatorOf(term, own);
        return operator !== undefined && operator !== (operatorOf(rival, other) ?? operator);
      })
    );
  },
};
