import type { Language } from './language.js';
import { markPleasantries } from './pleasantries.js';
import { retagInContext } from './syntax.js';
import { tag } from './tag.js';
import type { Span } from './term.js';
import { isContent, type Reading, type Term } from './term.js';
import { looksLikeCode, type Token, tokenise } from './tokens.js';
import { wordSet } from './word-lists.js';

/** Longer texts are one literal, which bounds the time that a request can take from the event loop. */
const LONGEST_READ = 32 * 1024;

const QUOTED =
  /```([\s\S]*?)(?:```|$)|`([^`\n]+)`|"([^"]*)"|“([^“”]*)”|(?<![\p{L}\p{N}])['‘]([^'‘’\n]{1,200})['’](?![\p{L}\p{N}])/dgu;
const ENGLISH_MARKERS = wordSet('english markers');
const FOREIGN_MARKERS = wordSet('foreign markers');
const ABOUT_WORDING = wordSet('about wording');
const SAMPLE_MARKERS = wordSet('sample markers');
const OPERATOR_ONLY = /^[-+*/%=<>!&|^~:{}]+$/;
const CODE_LINE = /^[ \t]{2}|^\t|[={}]|[;)]\s?$/;
const COMMON_ENOUGH = 50;

export function read(text: string, language: Language): Reading {
  const reading: Reading = {
    text,
    terms: [],
    fillers: [],
    quotes: [],
    surfaceOnly: true,
    code: false,
    keywords: false,
    pastVerbs: 0,
  };
  if (text.length > LONGEST_READ) return { ...reading, terms: [asLiteral(text)] };
  reading.code = looksLikeCode(text);
  reading.quotes = quotesIn(text);
  const tokens = tokenise(text, reading.code);
  const english = isEnglish(tokens, language);
  const terms = tag(text, tokens, english, language);
  if (english) {
    markPleasantries(terms);
    reading.pastVerbs = retagInContext(terms);
  }
  const wording = reading.quotes.length === 0 ? wordingFrom(terms) : -1;
  reading.surfaceOnly = !english || wording >= 0;
  reading.keywords = english && terms.every((term) => isContent(term) || /^(?:how to|wh\w+|how)$/i.test(term.text));
  // After "translate", even "please" may be what is to be translated.
  terms.slice(wording < 0 ? terms.length : wording).forEach(pin);
  if (reading.code) pinCode(terms, text);
  sortOut(terms, reading);
  return reading;
}

function asLiteral(text: string): Term {
  const plain = { entry: undefined, pause: '', filler: '', fixed: true, verb: false, index: 0 };
  return { start: 0, end: text.length, text, role: 'literal', key: text.trim(), word: '', ...plain };
}

function quotesIn(text: string): Span[] {
  return Array.from(text.matchAll(QUOTED), (match) => {
    const [start = 0, end = 0] = match.indices?.slice(1).find(Boolean) ?? [];
    return { start, end, text: text.slice(start, end) };
  });
}

function isEnglish(tokens: Token[], { lexicon }: Language): boolean {
  let evidence = 0;
  for (const { kind, word, text } of tokens) {
    if (kind !== 'word') continue;
    const entry = lexicon.entry(word);
    if (ENGLISH_MARKERS.has(word)) evidence += 2;
    else if (FOREIGN_MARKERS.has(word) && text === word) evidence -= 2;
    else if (entry?.common && entry.rarity <= COMMON_ENOUGH) evidence += word.length > 3 ? 1 : 0.25;
    else if (/[^a-z']/.test(word)) evidence -= 1;
    else if (text === word && !entry) evidence -= 0.5;
  }
  return evidence >= 0;
}

/** The place from which a text shows words rather than uses them, or -1. */
function wordingFrom(terms: Term[]): number {
  return terms.findIndex((term, at) => {
    const [previous, next] = [terms[at - 1], terms[at + 1]];
    const introduced =
      term.pause.includes(':') && terms.slice(Math.max(0, at - 3), at).some(({ key }) => SAMPLE_MARKERS.has(key));
    const named = previous?.key === 'string' && terms[at - 2]?.key === 'the' && isContent(term) && !term.verb;
    const letter = term.word.length === 1 && next?.word === "'s" && terms[at - 1]?.key === 'how many';
    return introduced || named || letter || isAboutWording(term);
  });
}

function isAboutWording(term: Term): boolean {
  // "how do you say" is about words, but "the label says" is not.
  if (term.key === 'say') return term.word === 'say';
  return term.role === 'word' && (ABOUT_WORDING.has(term.key) || ABOUT_WORDING.has(term.word));
}

function pin(term: Term): void {
  if (term.role === 'filler' || term.role === 'courtesy') term.role = 'word';
  term.key = term.text.replaceAll('’', "'");
  term.fixed = true;
}

/** Words on a line of a listing, or beside an operator, are a program's and no longer English. */
function pinCode(terms: Term[], text: string): void {
  const operator = (term: Term | undefined): boolean => term?.role === 'literal' && OPERATOR_ONLY.test(term.text);
  const listing = text.trim().includes('\n');
  let lineEnd = -1;
  let inListing = false;
  terms.forEach((term, at) => {
    if (listing && term.start > lineEnd) {
      const found = text.indexOf('\n', term.start + 1);
      lineEnd = found < 0 ? text.length : found;
      inListing = CODE_LINE.test(text.slice(text.lastIndexOf('\n', term.start) + 1, lineEnd));
    }
    const operand = operator(terms[at - 1]) || operator(terms[at + 1]);
    if ((inListing || operand) && term.role !== 'number' && term.role !== 'unit') pin(term);
  });
}

/** Parts fillers from terms. A term inherits the punctuation before the fillers that lead up to it. */
function sortOut(terms: Term[], reading: Reading): void {
  let pause = '';
  let filler = '';
  const onlyFillers = terms.every(({ role }) => role === 'filler' || role === 'courtesy');
  for (const term of terms) {
    if (onlyFillers) pin(term);
    pause += term.pause;
    if (term.role === 'filler' || term.role === 'courtesy') {
      reading.fillers.push(term);
      filler = term.key;
    } else {
      Object.assign(term, { pause, filler, index: reading.terms.length });
      reading.terms.push(term);
      [pause, filler] = ['', ''];
    }
  }
}
