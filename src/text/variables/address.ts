import { anyOf } from '../word-lists.js';

const OPENS = '(?:^|["*]|[.!?¡¿:] |\\n)';
const NAME = "(?!I\\b)\\p{Lu}[\\p{L}'’-]+(?: \\p{Lu}[\\p{L}'’-]*)?";
const ENDS = '(?=\\**(?:[,.!?:;"\\n]| [—–-]|[—–]| \\p{Extended_Pictographic}|$))';

const CASELESS = new RegExp(
  [
    `(?<!\\p{L})${anyOf('forms of address')}(?!\\p{L})`,
    `${OPENS}(?:good )?${anyOf('basic greetings')},? (?!${anyOf('no name after a greeting')}\\b)\\p{L}+${ENDS}`,
    'さん|様|先生|女士|小姐|님|씨',
  ].join('|'),
  'iu',
);
const AFTER_TITLE = /\b(?:Mrs?|Ms|Mx|Miss|Dr|Prof)\.? \p{Lu}/u;
const SET_OFF = new RegExp(`(?:${OPENS}\\p{L}+|(?<!\\p{L})\\p{Ll}+), \\**${NAME}${ENDS}`, 'u');
const BEFORE_NAME = new RegExp(`(?<!\\p{L})(\\p{L}+ )?(\\p{L}+) \\**${NAME}${ENDS}`, 'gu');
const OPENING_NAME = new RegExp(`${OPENS}(${NAME})(?<! \\p{Lu})\\**(?:,| [—–])`, 'gu');
const GREETS = new RegExp(`(?:^| )${anyOf('salutations')}$`, 'iu');
const CONNECTS = new RegExp(`^(?:${anyOf('sentence connectives')}|\\p{L}{4,}ly)$`, 'iu');

/** Whether an answer speaks to somebody by a name or a title. It errs towards yes, which only costs a hit. */
export function addressesSomebody(answer: string): boolean {
  return (
    [CASELESS, AFTER_TITLE, SET_OFF].some((pattern) => pattern.test(answer)) ||
    [...answer.matchAll(BEFORE_NAME)].some(([, first = '', second]) => GREETS.test(first + second)) ||
    [...answer.matchAll(OPENING_NAME)].some(([, word = '']) => !CONNECTS.test(word))
  );
}
