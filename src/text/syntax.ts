import { isChiefly, isContent, startsSentence, type Term } from './term.js';
import { MONTHS } from './time.js';
import { wordSet } from './word-lists.js';

const SUBJECTS = wordSet('subject pronouns');
const PERIODS = wordSet('periods');
const LABELLED = wordSet('labelled nouns', 'symbol nouns');
const NAMING = wordSet('program parts');
const PROGRAMS = wordSet('programs');
const LOOK_AROUND = 8;

/** Settles what only a term's neighbours can tell, in place. Returns the number of verbs in the past tense. */
export function retagInContext(terms: Term[]): number {
  let pastVerbs = 0;
  terms.forEach((term, at) => {
    const [previous, next] = [terms[at - 1], terms[at + 1]];
    const opens = !previous || previous.role === 'courtesy' || startsSentence(term) || term.pause.includes(',');
    if (isPast(term, previous)) pastVerbs++;
    if (isAuxiliary(terms, at, opens)) term.role = 'filler';
    if (isPassiveGet(terms, at)) Object.assign(term, { key: 'be', role: 'filler' });
    if (term.key === 'a' && isLetter(term, opens, previous, next)) term.role = 'name';
    if (term.role === 'modal' && /^(?:a|the)$/.test(previous?.word ?? '') && previous?.role === 'filler') {
      Object.assign(term, { key: term.word, role: 'word' });
    }
    if (term.key === 'that' && term.word === 'that' && isContent(previous) && next && !next.pause) term.role = 'filler';
    if (term.key === 'if' && previous?.role === 'courtesy' && /know|me$|wonder/.test(previous.text))
      recast(term, 'whether');
    if (term.key === 'explain' && next?.role === 'ask') term.role = 'courtesy';
    if (term.key === 'per' || (term.key === 'a' && isRate(previous, next)))
      Object.assign(term, { key: 'per', role: 'link' });
    if (/^(?:last|next|this|previous)$/.test(term.key) && next && (PERIODS.has(next.key) || next.role === 'time')) {
      term.role = 'time';
    }
    if (term.word === 'no' && (!next || next.pause)) Object.assign(term, { key: 'no', role: 'word' });
    if (term.role === 'number') settleDate(term, previous, next);
    if (term.role === 'filler' && opens && /^(?:be|do|have)$/.test(term.key) && term.word !== 'be') {
      if (next?.key !== 'not' || isSubject(terms[at + 2])) recast(term, 'whether');
    }
    term.verb = standsAsVerb(term, opens, previous);
    if (term.role === 'word' && isMentioned(terms, at)) term.fixed = true;
  });
  demoteRelatives(terms);
  return pastVerbs;
}

/** Whether a word names something in a program: a subcommand, its argument, or "the remove method". */
function isMentioned(terms: Term[], at: number): boolean {
  const [previous, term, next] = [terms[at - 1], terms[at] as Term, terms[at + 1]];
  if (next && !next.pause && NAMING.has(next.key) && previous?.key === 'the') return true;
  if (!previous || term.pause) return false;
  const command = terms[at - 2];
  const isProgram = (word: Term | undefined): boolean => word !== undefined && PROGRAMS.has(word.text);
  if (isProgram(previous))
    return isChiefly(term, 'v') && term.entry?.form === 'base' && !/^(?:do|have|work|mean)$/.test(term.key);
  return at === 2 && isProgram(command) && previous.fixed && !next;
}

/** Beside another question word, the "when" of "when rates rise" joins a clause and asks nothing. */
function demoteRelatives(terms: Term[]): void {
  const relative = (term: Term, at: number): boolean => {
    const next = terms[at + 1];
    const inverted = next?.role === 'modal' || /^(?:be|do|have|to)$/.test(next?.key ?? 'be');
    return /^(?:when|where|who|which)$/.test(term.word) && !inverted && terms[at - 1]?.role !== 'courtesy';
  };
  if (!terms.some((term, at) => term.role === 'ask' && !relative(term, at))) return;
  terms.forEach((term, at) => {
    if (term.role === 'ask' && term.word !== 'which' && relative(term, at)) term.role = 'join';
  });
}

function recast(term: Term, key: string): void {
  term.key = key;
  term.role = 'ask';
}

function isSubject(term: Term | undefined): boolean {
  return term !== undefined && SUBJECTS.has(term.word);
}

function isPast(term: Term, previous: Term | undefined): boolean {
  if (/^(?:was|were|been|did|had)$/.test(term.word)) return true;
  if (term.role !== 'word' || term.entry?.form !== 'past' || term.fixed) return false;
  return isSubject(previous) || previous?.key === 'have' || previous?.key === 'what';
}

/** "do" and "have" are fillers where another verb follows: "what does it do" keeps only the last. */
function isAuxiliary(terms: Term[], at: number, opens: boolean): boolean {
  const { key, role, word } = terms[at] as Term;
  const next = terms[at + 1];
  if (role !== 'word' || !next || next.pause) return false;
  if (key === 'have') return next.word === 'been' || next.entry?.form === 'past' || (opens && isSubject(next));
  if (key !== 'do' || !/^(?:do|does|did)$/.test(word)) return false;
  if (opens || next.key === 'not' || isSubject(next)) return true;
  for (let before = at - 1; before >= Math.max(0, at - LOOK_AROUND); before--) {
    const term = terms[before] as Term;
    if (term.key === 'do' || term.role === 'modal' || isSubject(term) || term.key === 'to') return term.key === 'who';
    if (term.role === 'ask') return true;
  }
  return false;
}

/** "get paid" is "be paid", but "get used tyres" is not. */
function isPassiveGet(terms: Term[], at: number): boolean {
  const [term, next, after] = [terms[at], terms[at + 1], terms[at + 2]];
  if (term?.key !== 'get' || term.role !== 'word' || next?.entry?.form !== 'past' || next.pause) return false;
  return !isContent(after) || after?.pause !== '';
}

function isLetter(term: Term, opens: boolean, previous: Term | undefined, next: Term | undefined): boolean {
  if (term.word !== 'a' || opens) return false;
  const headline = next !== undefined && next.text !== next.word && previous?.text !== previous?.word;
  if (!next || (term.text === 'A' && !headline) || /[^"'“‘]/.test(next.pause)) return true;
  if (/^(?:link|join|filler)$/.test(next.role) && !/^[A-Z]/.test(next.text)) return true;
  if (next.role === 'literal' && !/[\p{L}\p{N}]/u.test(next.text)) return true;
  return previous !== undefined && !previous.verb && LABELLED.has(previous.key);
}

function isRate(previous: Term | undefined, next: Term | undefined): boolean {
  const counted = previous?.role === 'unit' || (previous?.role === 'number' && previous.key !== '1/2');
  return counted && next?.role === 'unit';
}

/** "July 4th" and "4 July" name one day. */
function settleDate(term: Term, previous: Term | undefined, next: Term | undefined): void {
  if (
    MONTHS.has(previous?.key ?? '') ||
    MONTHS.has(next?.key ?? '') ||
    next?.word === 'may' ||
    previous?.word === 'may'
  )
    term.key = term.key.replace(/th$/, '');
}

function standsAsVerb(term: Term, opens: boolean, previous: Term | undefined): boolean {
  if (term.role !== 'word' || !term.entry?.parts.includes('v')) return false;
  if (opens || !previous || isSubject(previous) || previous.role === 'modal') return true;
  if (['to', 'how', 'not'].includes(previous.key)) return true;
  return isChiefly(term, 'v') && !/^(?:a|the|my|your|our|'s)$/.test(previous.key);
}
