import { gloss } from './gloss.js';
import { ABOUT_WORDING, wordSet } from './grammar.js';
import type { Language } from './language.js';
import { settle } from './syntax.js';
import { isContent, type Reading, type Term } from './term.js';
import { looksLikeCode, type Token, tokenise } from './tokens.js';
import type { Span } from './verdict.js';

/** Longer texts are one literal, which bounds the time that a request can take from the event loop. */
export const LONGEST_READ = 128 * 1024;

const QUOTED =
  /```([\s\S]*?)(?:```|$)|`([^`\n]+)`|"([^"]*)"|“([^“”]*)”|(?<![\p{L}\p{N}])['‘]([^'‘’\n]{1,200})['’](?![\p{L}\p{N}])/dgu;
const ENGLISH_GLUE = wordSet('the is are what how why which who where when of to and for with my you does can');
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
  if (text.length > LONGEST_READ) {
    const whole: Token = {
      kind: 'literal',
      start: 0,
      end: text.length,
      text,
      word: text.trim(),
      pause: '',
      joined: false,
    };
    return {
      ...reading,
      terms: [
        {
          ...whole,
          role: 'literal',
          key: whole.word,
          entry: undefined,
          filler: '',
          fixed: true,
          verb: false,
          index: 0,
        },
      ],
    };
  }
  reading.code = looksLikeCode(text);
  reading.quotes = quotesIn(text);
  const tokens = tokenise(text, reading.code);
  const english = isEnglish(tokens, language);
  const terms = gloss(text, tokens, english, language);
  if (english) reading.pastVerbs = settle(terms);
  const wording = reading.quotes.length === 0 ? terms.findIndex(isAboutWording) : -1;
  reading.surfaceOnly = !english || wording >= 0;
  reading.keywords = english && terms.every((term) => isContent(term) || term.role === 'ask');
  // After "translate", even "please" may be what is to be translated.
  terms.slice(wording < 0 ? terms.length : wording).forEach(pin);
  sortOut(terms, reading);
  return reading;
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
    if (ENGLISH_GLUE.has(word)) evidence += 2;
    else if (entry?.common && entry.rarity <= COMMON_ENOUGH) evidence += word.length > 3 ? 1 : 0.25;
    else if (/[^a-z']/.test(word)) evidence -= 1;
    else if (text === word && !entry) evidence -= 0.5;
  }
  return evidence >= 0;
}

function isAboutWording(term: Term): boolean {
  return term.role === 'word' && (ABOUT_WORDING.has(term.key) || ABOUT_WORDING.has(term.word));
}

function pin(term: Term): void {
  if (term.role === 'filler' || term.role === 'courtesy') term.role = 'word';
  term.key = term.text.replaceAll('’', "'");
  term.fixed = true;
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
