import type { LexiconEntry } from './lexicon.js';

/** A stretch of a text, in UTF-16 code units as `String.prototype.slice` takes them. */
export interface Span {
  start: number;
  end: number;
  text: string;
}

export const spanOf = ({ 0: text, index }: RegExpExecArray): Span => ({ start: index, end: index + text.length, text });

/** What a term does in its text. */
export type Role =
  | 'word'
  | 'name'
  | 'number'
  | 'unit'
  | 'literal'
  | 'time'
  | 'negation'
  | 'ask'
  | 'modal'
  | 'scope'
  | 'link'
  | 'join'
  | 'person'
  | 'filler'
  | 'courtesy';

/** What a word or a phrase stands for. */
export type Tag = Pick<Term, 'key' | 'role'>;

/** A word, number, literal or set phrase. */
export interface Term extends Span {
  role: Role;
  /** Terms with one key say the same thing: a lemma, a number's digits, a unit's name, a literal's text. */
  key: string;
  /** Its first word, in lower case. */
  word: string;
  entry: LexiconEntry | undefined;
  /** The prose punctuation that stands before it. */
  pause: string;
  /** The filler that stands right before it, such as "the", if any. */
  filler: string;
  /** Shown rather than used: a word of a program, or of a sample of text. Its spelling is what counts. */
  fixed: boolean;
  /** Stands where a verb would. */
  verb: boolean;
  /** Its place among the reading's terms. */
  index: number;
}

/** A text, parsed once. */
export interface Reading {
  text: string;
  /** What carries meaning, in order. */
  terms: Term[];
  /** What stands in quotation marks or backticks, without them. */
  quotes: Span[];
  english: boolean;
  /** It asks about its own wording, or holds a sample of text, so its terms do not show what it means. */
  aboutWording: boolean;
  code: boolean;
  /** How many of its verbs are in the past tense. */
  pastVerbs: number;
}

const CONTENT: ReadonlySet<Role> = new Set(['word', 'name', 'number', 'unit', 'literal', 'time']);

export function isContent(term: Term | undefined): boolean {
  return term !== undefined && CONTENT.has(term.role);
}

/** Whether a term's commonest part of speech is the one given. */
export function isChiefly(term: Term | undefined, part: 'n' | 'v' | 'a' | 'r'): boolean {
  return term?.role === 'word' && term.entry?.parts[0] === part;
}

/** Whether rules about English words can tell anything about a text. */
export const isPlainEnglish = ({ english, aboutWording }: Reading): boolean => english && !aboutWording;

export const hasArticle = (term: Term | undefined): boolean => term?.filler === 'a' || term?.filler === 'the';

export function startsSentence(term: { start: number; pause: string }): boolean {
  return term.start === 0 || /[.?!:\n]/.test(term.pause);
}
