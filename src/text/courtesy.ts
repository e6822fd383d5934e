import { Phrases } from './phrases.js';
import type { Term } from './term.js';
import type { Token } from './tokens.js';
import { wordList, wordSet } from './word-lists.js';

const phrasesOf = (...lists: string[]): Phrases<true> =>
  new Phrases(() => wordList(...lists).map((phrase) => [phrase, true]));

const OPENING = phrasesOf('opening courtesies');
const BEFORE_QUESTION = phrasesOf('courtesies before a question');
const CLOSING = phrasesOf('closing courtesies');
const SALUTATIONS = phrasesOf('greetings', 'thanks', 'acknowledgements');
const QUESTION_WORDS = wordSet('indirect question words');
const REQUEST_WORDS = wordSet('question openers', 'please');

/** How many tokens from `at` are only politeness. A courtesy stands at the edge of a clause. */
export function courtesyAt(tokens: readonly Token[], at: number, previous: Term | undefined): number {
  const token = tokens[at] as Token;
  // What follows a colon or a quotation mark is being shown, not said.
  if (token.joined || /[:："'“‘]/.test(token.pause)) return 0;
  const opens = !previous || previous.role === 'courtesy' || /[.?!,]/.test(token.pause);
  const lead = opens ? (BEFORE_QUESTION.at(tokens, at)?.length ?? 0) : 0;
  const question = tokens[at + lead]?.word ?? '';
  // "Let me know when it ships" asks to be told later.
  const defers = /^(?:let|remind)$/.test(token.word) && /^(?:when|if)$/.test(question);
  if (lead > 0 && QUESTION_WORDS.has(question) && !defers) return lead;
  const opening = opens ? (OPENING.at(tokens, at)?.length ?? 0) : 0;
  const closing = previous ? (CLOSING.at(tokens, at)?.length ?? 0) : 0;
  const endsClause = tokens[at + closing]?.pause !== '' || CLOSING.at(tokens, at + closing) !== undefined;
  const setOff = token.pause !== '' || previous?.role === 'courtesy' || /^pl/.test(token.word);
  if (closing >= opening && endsClause && setOff) return closing;
  // A greeting that runs straight on is none, as in "hello world", unless a request follows.
  const after = tokens[at + opening];
  return after && (!SALUTATIONS.at(tokens, at) || after.pause || REQUEST_WORDS.has(after.word)) ? opening : 0;
}
