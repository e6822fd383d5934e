import type { Rate } from '../statistics.js';
import type { Cell, Table } from './model.js';

const NONE = '–';
/** Control characters, and the marks that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const FIGURE = /^[-+−$≤≥<>≈ ]*\d[\d.,]*\s?(?:[%×]|\p{L}{1,3}(?:\/s)?)?$|^[–∞]$/u;

const numberFormat = new Intl.NumberFormat('en-US', { maximumFractionDigits: 3 });

const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Shows what a terminal would otherwise obey. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => SHORT_ESCAPES[character] ?? unicodeEscape(character));
}

/** JSON escapes only the controls below a space; the rest are as unsafe on a terminal. */
export function printableJson(value: unknown): string {
  const json = JSON.stringify(value, null, 2);
  return json.replace(UNPRINTABLE, (character) => (character === '\n' ? character : unicodeEscape(character)));
}

/** Quotes a text, where it needs it, for a command that the user may paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** To so many significant digits, but never coarser than a whole number. */
export function rounded(value: number, digits = 2): number {
  return value >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits));
}

function percentDigits(share: number): string {
  const size = Math.abs(share);
  // A few failures in thousands must not read as none.
  return (100 * share).toFixed(size > 0 && size < 0.001 ? 2 : 1);
}

export function percent(share: number | null): string {
  return share === null ? NONE : `${percentDigits(share)}%`;
}

/** The share, and what it rests on. */
export function rateParts({ k, n, value, low, high }: Rate): [share: string, evidence: string] {
  return [percent(value), n === 0 ? '(0/0)' : `(${k}/${n}, ${percentDigits(low)}–${percentDigits(high)})`];
}

export function formatCell(cell: Cell): string {
  if (typeof cell === 'string') return printable(cell);
  if (typeof cell === 'number') return Number.isNaN(cell) ? NONE : numberFormat.format(cell);
  return cell === null ? NONE : rateParts(cell).join(' ');
}

/** Which columns hold figures, and so are aligned to the right. */
export function figureColumns({ columns, rows }: Table): boolean[] {
  const isFigure = (cell: Cell = null): boolean =>
    typeof cell === 'string' ? cell === '' || FIGURE.test(cell) : cell === null || typeof cell === 'number';
  return columns.map((_, column) => rows.every((row) => isFigure(row[column])));
}
