// An opening exchange of greetings changes no answer, unless the question or the answer turns back to it.
import { readsAsEnglish } from './english.js';
import { anyOf } from './word-lists.js';
import { splitWords } from './words.js';

const FEWEST_WORDS = 3;
/** In a longer question, "it" mostly stands for something that the question has named. */
const MOST_WORDS_OF_A_FOLLOW_UP = 8;
const REACH = 4000;

const anywhere = (...lists: string[]): RegExp => new RegExp(`\\b${anyOf(...lists)}\\b`, 'i');

const TALK = anywhere('earlier talk');
const ABOUT_TALK = anywhere('earlier talk', 'words about talk');
const RECALLS = anywhere('earlier talk', 'greetings by the hour');
const POINTER = anywhere('pointers');
const REPLY = new RegExp(`^\\W*${anyOf('openers of a reply')}\\b`, 'i');

const endsOf = (text: string): string =>
  text.length > 2 * REACH ? `${text.slice(0, REACH)}\n${text.slice(-REACH)}` : text;

/** Whether a question asks the same as a first message and after a greeting. `beside` is the rest of its message. */
export function standsAlone(question: string, beside: readonly string[]): boolean {
  const asked = endsOf(question);
  const { length } = splitWords(asked);
  if (length < FEWEST_WORDS || REPLY.test(asked) || ABOUT_TALK.test(asked)) return false;
  if (length <= MOST_WORDS_OF_A_FOLLOW_UP && POINTER.test(asked)) return false;
  // The lists are English, and an English greeting may decide which language another question is answered in.
  return !beside.some((text) => TALK.test(endsOf(text))) && readsAsEnglish(asked);
}

/** Whether an answer may rest on the opener, as "Good morning!" does. */
export const recallsOpener = (answer: string): boolean => RECALLS.test(answer);
