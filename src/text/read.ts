import { isEnglish } from './english.js';
import type { Phrases } from './phrases.js';
import { retagInContext } from './syntax.js';
import { tag } from './tag.js';
import { isContent, type Reading, type Span, type Tag, type Term } from './term.js';
import { looksLikeCode, QUOTED, tokenise } from './tokens.js';
import { wordSet } from './word-lists.js';

/** A longer text is left unread, which bounds the time that a request can take from the event loop. */
const LONGEST_READ = 32 * 1024;

const ABOUT_WORDING = wordSet('about wording');
const SAMPLE_MARKERS = wordSet('sample markers');

/** Parses a text into terms. `userTerms` outrank all that is known of English. */
export function read(text: string, userTerms?: Phrases<Tag>): Reading {
  const unread = { text, terms: [], quotes: [], english: false, aboutWording: false, code: false, pastVerbs: 0 };
  if (text.length > LONGEST_READ) return unread;
  const [code, quotes] = [looksLikeCode(text), quotesIn(text)];
  const tokens = tokenise(text, code);
  const english = isEnglish(tokens);
  const terms = tag(text, tokens, english, userTerms);
  const pastVerbs = english ? retagInContext(terms) : 0;
  const sample = quotes.length === 0 ? terms.findIndex((_, at) => opensSample(terms, at)) : -1;
  // In a sample of text, even "please" may be what is to be translated.
  if (sample >= 0) terms.slice(sample).forEach(fix);
  const aboutWording = sample >= 0 || (quotes.length === 0 && terms.some(isAboutWording));
  return { text, terms: withoutFillers(terms), quotes, english, aboutWording, code, pastVerbs };
}

function quotesIn(text: string): Span[] {
  return Array.from(text.matchAll(QUOTED), (match) => {
    const [start = 0, end = 0] = match.indices?.slice(1).find(Boolean) ?? [];
    return { start, end, text: text.slice(start, end) };
  });
}

/** "fix this sentence: he go", "reverse the string hello" and "how many r's". */
function opensSample(terms: Term[], at: number): boolean {
  const [previous, term, next] = [terms[at - 1], terms[at] as Term, terms[at + 1]];
  if (term.pause.includes(':')) {
    const near = terms.slice(Math.max(0, at - 3), at);
    return near.some(({ key }) => SAMPLE_MARKERS.has(key)) || terms.slice(Math.max(0, at - 8), at).some(isAboutWording);
  }
  const named = previous?.key === 'string' && terms[at - 2]?.key === 'the' && isContent(term) && !term.verb;
  return named || (term.word.length === 1 && next?.word === "'s" && previous?.key === 'how many');
}

function isAboutWording(term: Term): boolean {
  // "how do you say" is about words, but "the label says" is not.
  if (term.key === 'say') return term.word === 'say';
  return term.role === 'word' && (ABOUT_WORDING.has(term.key) || ABOUT_WORDING.has(term.word));
}

const isFiller = ({ role }: Term): boolean => role === 'filler' || role === 'courtesy';

function fix(term: Term): void {
  if (isFiller(term)) term.role = 'word';
  term.key = term.text.replaceAll('’', "'");
  term.fixed = true;
}

/** Drops articles, auxiliaries and courtesies. A term inherits the punctuation before those that lead up to it. */
function withoutFillers(terms: Term[]): Term[] {
  if (terms.every(isFiller)) terms.forEach(fix);
  const kept: Term[] = [];
  let [pause, filler] = ['', ''];
  for (const term of terms) {
    pause += term.pause;
    if (isFiller(term)) filler = term.key;
    else {
      kept.push(Object.assign(term, { pause, filler, index: kept.length }));
      [pause, filler] = ['', ''];
    }
  }
  return kept;
}
