import { finished } from 'node:stream/promises';
import { CsvError, type Info, parse as parseInPieces } from 'csv-parse';
import { parse } from 'csv-parse/sync';

const DELIMITERS = [',', ';', '\t', '|'];
const MOST_TITLE_LINES = 20;
const MOST_HEADER_LINES = 50;
/** The header lies within this many lines. */
export const HEAD_LINES = MOST_TITLE_LINES + MOST_HEADER_LINES;
const PIECE_CHARACTERS = 2 ** 16;
/** Keeps a spreadsheet from taking a cell for a formula. It is no part of the text. */
const FORMULA_GUARD = /^'(?='*[=+\-@\t\r\n])/;
const LENIENT = { relax_quotes: true, relax_column_count: true, trim: true } as const;

/** A row of a file, or what is wrong with it. `line` is where it starts. */
export type RawRow = { line: number } & ({ fields: object } | { fault: string });

/** "Input Tokens" and "input_tokens" are both `inputtokens`. */
export const fieldName = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

/** A required column may have several names, as in `prompt|question`. */
const isNamed = (column: string, title = ''): boolean => column.split('|').includes(fieldName(title));

interface Header {
  /** The lines that it spans, counted from 0: a quoted cell may hold line breaks. */
  start: number;
  end: number;
  delimiter: string;
  titles: string[];
}

function headerAt(lines: string[], start: number, delimiter: string): Header {
  const header: Header = { start, end: start, delimiter, titles: [] };
  const keep = (cells: string[], read: Pick<Info, 'lines'>): string[] => {
    header.titles = cells;
    header.end = start + read.lines;
    return cells;
  };
  const text = lines.slice(start, start + MOST_HEADER_LINES).join('\n');
  parse(text, { ...LENIENT, delimiter, skip_records_with_error: true, to: 1, on_record: keep });
  return header;
}

/** The header is the first row that names the columns under some delimiter. Whatever stands above it is a title. */
function findHeader(lines: string[], columns: readonly string[]): Header | undefined {
  return lines
    .slice(0, MOST_TITLE_LINES)
    .flatMap((_, start) => DELIMITERS.map((delimiter) => headerAt(lines, start, delimiter)))
    .find(({ titles }) => columns.every((column) => titles.some((title) => isNamed(column, title))));
}

function rowOf(titles: string[], cells: string[], line: number, delimiter: string): RawRow {
  if (cells.slice(titles.findLastIndex(Boolean) + 1).some(Boolean)) {
    return { line, fault: `more cells than columns; put quotes around a text that holds ${JSON.stringify(delimiter)}` };
  }
  const filled = cells.flatMap((cell, at) => (cell ? [[titles[at], cell.replace(FORMULA_GUARD, '')]] : []));
  return { line, fields: Object.fromEntries(filled) };
}

/** The lines under the header, in pieces large enough for the parser to be quick. */
async function* bodyOf(head: string[], rest: AsyncIterable<string>): AsyncGenerator<string> {
  let piece = head.map((line) => `${line}\n`).join('');
  for await (const line of rest) {
    piece += `${line}\n`;
    if (piece.length < PIECE_CHARACTERS) continue;
    yield piece;
    piece = '';
  }
  yield piece;
}

/** `head` is the file's first `HEAD_LINES` lines. The header must have all of `columns`, and none of `known` twice. */
export async function* csvRows(
  head: string[],
  rest: AsyncIterable<string>,
  columns: readonly string[],
  known: readonly string[],
): AsyncGenerator<RawRow> {
  const header = findHeader(head, columns);
  if (!header) {
    const found = JSON.stringify(head.find((line) => line.trim())?.slice(0, 80));
    const expected = columns.join(', ').replaceAll('|', ' or ');
    return yield { line: 1, fault: `expected a header with the columns ${expected}, but found ${found}` };
  }
  const { start, end, delimiter, titles } = header;
  const names = titles.map(fieldName);
  const twice = known.find((name) => names.indexOf(fieldName(name)) !== names.lastIndexOf(fieldName(name)));
  if (twice) return yield { line: start + 1, fault: `two columns are named ${twice}` };

  // Rows are taken as they are parsed, since a stream that fails drops those that it still holds.
  const rows: RawRow[] = [];
  const required = columns.map((column) => titles.findIndex((title) => isNamed(column, title)));
  const firstLine = end + 1;
  let line = firstLine;
  const collect = (cells: string[], read: Pick<Info, 'lines'>): null => {
    const repeatsHeader = required.every((at) => fieldName(cells[at] ?? '') === names[at]);
    if (cells.some(Boolean) && !repeatsHeader) rows.push(rowOf(titles, cells, line, delimiter));
    line = firstLine + read.lines;
    return null;
  };
  const parser = parseInPieces({ ...LENIENT, delimiter, record_delimiter: '\n', on_record: collect });
  const failure = finished(parser.resume()).catch((error) => error);
  for await (const piece of bodyOf(head.slice(end), rest)) {
    if (await new Promise((written) => parser.write(piece, written))) break;
    yield* rows.splice(0);
  }
  parser.end();
  const error = await failure;
  yield* rows;
  if (!error) return;
  if (!(error instanceof CsvError)) throw error;
  yield { line, fault: 'a quoted cell must end with a quote, and any quote inside it must be doubled' };
}
