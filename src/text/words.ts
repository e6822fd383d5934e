/** Scripts written without spaces, or with endings joined on, where a value cannot be looked for as a whole word. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/gu;
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const DIGITS = /\p{N}+/gu;

/** A text's runs of letters and digits, as they are written. */
export const splitWords = (text: string): string[] => text.match(WORD) ?? [];

/** A text's words in a form for searching: without accents, and with digits apart from letters. */
export interface Words {
  text: string;
  written: string[];
  lower: string[];
  /** The words in lower case, a space between them. */
  plain: string;
}

export function readWords(text: string): Words {
  const spaced = text.replace(UNSPACED, ' ').normalize('NFKD').replace(/\p{M}/gu, '');
  const written = splitWords(spaced.replace(DIGITS, ' $& ')).map((word) => word.replace(/^0+(?=\d)/, ''));
  const lower = written.map((word) => word.toLowerCase());
  return { text, written, lower, plain: lower.join(' ') };
}

export const isNumber = (word: string): boolean => /^\d/.test(word);
export const isCapitalised = (word: string): boolean => /^\p{Lu}/u.test(word);

/** "billing Plan" for "billingPlan". */
export const splitCamelCase = (text: string): string => text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ');
