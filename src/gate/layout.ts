import type { Span } from '../text/term.js';

/** A tab, an indentation or a run of spaces sets a line out in columns. */
const IN_COLUMNS = /\t|^ {2}|\S {3,}\S/;
/** Two spaces inside one line of prose are a slip. Among several lines they part columns, unless a sentence ends there. */
const IN_NARROW_COLUMNS = /[^\s.?!] {2}\S/;
const LINE = /[^\r\n]*[^ \r\n]/g;
const LINE_BREAK = /(?<!\S)(\S+)[ \t\r]*\n\s*(?=(\S+))/g;
const AFTER_PUNCTUATION = /(?<=[.?!:,])\s+(?=(\S+))/g;

const spanOf = ({ 0: text, index }: RegExpExecArray): Span => ({ start: index, end: index + text.length, text });

function linesInColumns(text: string): Span[] {
  const lines = [...text.matchAll(LINE)].map(spanOf).filter((line) => line.text.trim());
  if (lines.length > 1) return lines.filter(({ text }) => IN_COLUMNS.test(text) || IN_NARROW_COLUMNS.test(text));
  return lines.filter(({ text }) => IN_COLUMNS.test(text.trim()));
}

/** A line break that no punctuation accounts for, and that the other text has after no such word and before none. */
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
    ([, before = '', after = '']) => !/[.?!:,]$/.test(before) && !take(lineEnds, before) && !take(lineStarts, after),
  );
  return found && spanOf(found);
}

/** Layout is content: the rows of a table, indented lines and the breaks between the items of a list must stay. */
export function changedLayout(a: string, b: string): { a?: Span | undefined; b?: Span | undefined } | undefined {
  const [linesA, linesB] = [linesInColumns(a), linesInColumns(b)];
  const at = (linesA.length > linesB.length ? linesA : linesB).findIndex((_, n) => linesA[n]?.text !== linesB[n]?.text);
  const place = at >= 0 ? { a: linesA[at], b: linesB[at] } : { a: ownLineBreak(a, b), b: ownLineBreak(b, a) };
  return place.a || place.b ? place : undefined;
}
