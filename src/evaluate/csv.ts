import { CsvError, type Info, parse } from 'csv-parse/sync';

const DELIMITERS = [',', ';', '\t', '|'];
const MOST_TITLE_LINES = 20;
const MOST_HEADER_LINES = 50;
/** Keeps a spreadsheet from taking a cell for a formula. It is no part of the text. */
const FORMULA_GUARD = /^'(?='*[=+\-@\t\r\n])/;
const LENIENT = { relax_quotes: true, relax_column_count: true, trim: true } as const;

/** A row of a file, or what is wrong with it. `line` is where it starts. */
export type RawRow = { line: number } & ({ fields: object } | { fault: string });

/** "Input Tokens" and "input_tokens" are both `inputtokens`. */
export const fieldName = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

interface Header {
  /** The lines that it spans, counted from 0: a quoted cell may hold line breaks. */
  start: number;
  end: number;
  delimiter: string;
  names: string[];
}

function headerAt(lines: string[], start: number, delimiter: string): Header {
  const header: Header = { start, end: start, delimiter, names: [] };
  const keep = (cells: string[], read: Pick<Info, 'lines'>): string[] => {
    header.names = cells.map(fieldName);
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
    .find(({ names }) => columns.every((column) => names.includes(column)));
}

function rowOf(names: string[], cells: string[], line: number, delimiter: string): RawRow {
  if (cells.slice(names.findLastIndex(Boolean) + 1).some(Boolean)) {
    return { line, fault: `more cells than columns; put quotes around a text that holds ${JSON.stringify(delimiter)}` };
  }
  const filled = cells.flatMap((cell, at) => (cell ? [[names[at], cell.replace(FORMULA_GUARD, '')]] : []));
  return { line, fields: Object.fromEntries(filled) };
}

export function csvRows(lines: string[], columns: readonly string[]): RawRow[] {
  const header = findHeader(lines, columns);
  if (!header) {
    const found = JSON.stringify(lines.find((line) => line.trim())?.slice(0, 80));
    return [{ line: 1, fault: `expected a header with the columns ${columns.join(', ')}, but found ${found}` }];
  }
  const { start, end, delimiter, names } = header;
  const twice = columns.find((column) => names.indexOf(column) !== names.lastIndexOf(column));
  if (twice) return [{ line: start + 1, fault: `two columns are named ${twice}` }];

  const rows: RawRow[] = [];
  const firstLine = end + 1;
  let line = firstLine;
  const collect = (cells: string[], read: Pick<Info, 'lines'>): null => {
    const repeatsHeader = columns.every((column) => fieldName(cells[names.indexOf(column)] ?? '') === column);
    if (cells.some(Boolean) && !repeatsHeader) rows.push(rowOf(names, cells, line, delimiter));
    line = firstLine + read.lines;
    return null;
  };
  try {
    parse(lines.slice(end).join('\n'), { ...LENIENT, delimiter, on_record: collect });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    rows.push({ line, fault: 'a quoted cell must end with a quote, and any quote inside it must be doubled' });
  }
  return rows;
}
