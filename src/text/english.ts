import { lookUp } from './lexicon.js';
import { type Token, tokenise } from './tokens.js';
import { wordSet } from './word-lists.js';

const ENGLISH_MARKERS = wordSet('english markers');
const FOREIGN_MARKERS = wordSet('foreign markers');
const JARGON = wordSet('programs', 'jargon');
const COMMON_ENOUGH = 50;
const SAMPLE_LENGTH = 1000;

/** How much one word speaks for English, or against it. Names, identifiers and numbers say nothing. */
function evidenceOf({ kind, word, text }: Token, at: number): number {
  if (kind !== 'word') return 0;
  const isName = at > 0 ? text !== word : /\p{Ll}\p{Lu}/u.test(text);
  if (ENGLISH_MARKERS.has(word)) return 2;
  if (FOREIGN_MARKERS.has(word) && !isName && !/^\p{Lu}{2}/u.test(text)) return -2;
  if (/[^a-z']/.test(word)) return isName ? -0.75 : -1.5;
  const entry = lookUp(word);
  if (JARGON.has(word)) return 0.25;
  if (/^(?:is|i|vs)$/.test(word)) return 1;
  if (entry?.common && entry.rarity <= COMMON_ENOUGH) return word.length > 3 ? 1 : 0.25;
  return entry || isName || text === text.toUpperCase() ? 0 : -0.6;
}

/** Whether a text is clearly English. Detectors that count letter sequences need more text than a request has. */
export const isEnglish = (tokens: readonly Token[]): boolean =>
  tokens.reduce((sum, token, at) => sum + evidenceOf(token, at), 0) >= 0;

/** The same, judged by the opening of a text that has not been split into tokens. */
export const readsAsEnglish = (text: string): boolean => isEnglish(tokenise(text.slice(0, SAMPLE_LENGTH), false));
