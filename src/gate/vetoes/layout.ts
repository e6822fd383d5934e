import { type Span, spanOf } from '../../text/term.js';
import { wordSet } from '../../text/word-lists.js';
import type { Veto } from './veto.js';

const QUESTION_OPENERS = wordSet('question openers');
/** A tab, an indentation or a run of spaces sets a line out in columns. */
const IN_COLUMNS = /\t|^ {2}|\S {3,}\S/;
/** Two spaces inside one line of prose are a slip. Among several lines they part columns, unless a sentence ends there. */
const IN_NARROW_COLUMNS = /[^\s.?!] {2}\S/;
const CODE = /[={}|][^?]*$|[;(]$|\w\(.*\)$/;
const LINE = /[^\r\n]*[^ \r\n]/g;
const LINE_BREAK = /(?<!\S)(\S+)[ \t\r]*\n\s*(?=(\S+))/g;
const AFTER_PUNCTUATION = /(?<=[.?!:,])\s+(?=(\S+))/g;

function laidOutLines(text: string): Span[] {
  const lines = [...text.matchAll(LINE)].map(spanOf).filter((line) => line.text.trim());
  if (lines.length > 1)
    return lines.filter(({ text }) => [IN_COLUMNS, IN_NARROW_COLUMNS, CODE].some((sign) => sign.test(text)));
  return lines.filter(({ text }) => IN_COLUMNS.test(text.trim()));
}

/** A line break that neither punctuation nor a question accounts for, and that the other text has after no such word and before none. */
function ownLineBreak(own: string, other: string): Span | undefined {
  const breaks = [...other.toLowerCase().matchAll(LINE_BREAK)];
  const lineEnds = breaks.map(([, before]) => before);
  const lineStarts = [
    ...breaks.map(([, , after]) => after),
    ...[...other.toLowerCase().matchAll(AFTER_PUNCTUATION)].map(([, after]) => after),
  ];
  const take = (words: (string | undefined)[], word: string): boolean => {
    const at = words.indexOf(word.toLowerCase());
    return at >= 0 && words.splice(at, 1).length > 0;
  };
  const found = [...own.matchAll(LINE_BREAK)].find(
    ([, before = '', after = '']) =>
      !/[.?!:,]$/.test(before) &&
      !QUESTION_OPENERS.has(after.toLowerCase()) &&
      !take(lineEnds, before) &&
      !take(lineStarts, after),
  );
  return found && spanOf(found);
}

/** Layout is content: the rows of a table, lines of code and the breaks between the items of a list must stay. */
export const layout: Veto = {
  reason: 'veto:identifier',
  why: 'the columns, the line breaks or a line of code differ',
  find(own, other) {
    const theirs = laidOutLines(other.text);
    return (
      laidOutLines(own.text).find(({ text }, at) => text !== theirs[at]?.text) ?? ownLineBreak(own.text, other.text)
    );
  },
};
