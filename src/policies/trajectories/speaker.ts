import { isPlainEnglish, type Reading } from '../../text/term.js';
import { anyOf, wordSet } from '../../text/word-lists.js';
import { splitWords } from '../../text/words.js';

const LOOKING = '(?:see|view|check|know|ask|find out|look (?:up|at))';
const OPENING = String.raw`(?<=^|[.,;:?!\n])\s?(?:${anyOf('greetings', 'please')} )*`;
/** Ways to ask in which the speaker is no part of the question. "Which reports can I see?" is none. */
const POLITE = new RegExp(
  [
    `${OPENING}(?:can|could|may) (?:i|we) (?:please )?(?:${LOOKING}|(?:get|have) the)\\b`,
    `${OPENING}(?:i|we)(?:['’]d like| would like| want| need) (?:to ${LOOKING}|the)\\b`,
    String.raw`\b(?:show|give|tell|get|find|fetch|let|help) (?:me|us)\b`,
  ].join('|'),
  'gi',
);

const FIRST_PERSON = wordSet('first person');
/** The "us" of `us-east-1` and the "my" of `my_table` are no pronouns. */
const IDENTIFIER = /(?<![\p{L}\p{N}_])(?:[\p{L}\p{N}]*_\w*|\p{L}+-\p{L}+-\d\w*)/gu;
const OTHER_SCRIPT = /(?!\p{sc=Latin})\p{L}/u;

/** Whether a goal may mean another thing from each speaker. One that cannot be read may: "¿Cuánto debo?" has no "I". */
export function mayBeAboutSpeaker(reading: Reading): boolean {
  const { text } = reading;
  if (!isPlainEnglish(reading) || OTHER_SCRIPT.test(text)) return true;
  const words = splitWords(
    text
      .replace(/[ \t]+/g, ' ')
      .replace(POLITE, ' ')
      .replace(IDENTIFIER, ' '),
  );
  const shouted = text === text.toUpperCase();
  return words.some((word) => FIRST_PERSON.has(word.toLowerCase()) && (shouted || word !== 'US'));
}
