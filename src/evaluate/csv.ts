import { CsvError, type Info, parse } from 'csv-parse/sync';

const DELIMITERS = [',', ';', '\t', '|'];
const MOST_TITLE_LINES = 20;
/** Keeps a spreadsheet from taking a cell for a formula. It is no part of the text. */
const FORMULA_GUARD = /^'(?='*[=+\-@\t\r\n])/;
const LENIENT = { relax_quotes: true, relax_column_count: true, trim: true } as const;

/** A row of a file, or what is wrong with it. `line` is where it starts. */
export type RawRow = { line: number } & ({ fields: object } | { fault: string });

/** "Input Tokens" and "input_tokens" are both `inputtokens`. */
export const fieldName = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

function namesIn(line: string, delimiter: string): string[] {
  return (parse(line, { ...LENIENT, delimiter, skip_records_with_error: true })[0] ?? []).map(fieldName);
}

/** The header is the first line that names the columns under some delimiter. Whatever stands above it is a title. */
function findHeader(lines: string[], columns: readonly string[]): { at: number; delimiter: string } | undefined {
  for (const [at, line] of lines.slice(0, MOST_TITLE_LINES).entries()) {
    const delimiter = DELIMITERS.find((each) => columns.every((column) => namesIn(line, each).includes(column)));
    if (delimiter) return { at, delimiter };
  }
  return undefined;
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
  const { at, delimiter } = header;
  const names = namesIn(lines[at] as string, delimiter);
  const twice = columns.find((column) => names.indexOf(column) !== names.lastIndexOf(column));
  if (twice) return [{ line: at + 1, fault: `two columns are named ${twice}` }];

  const rows: RawRow[] = [];
  const firstLine = at + 2;
  let line = firstLine;
  const collect = (cells: string[], read: Pick<Info, 'lines'>): null => {
    const repeatsHeader = columns.every((column) => fieldName(cells[names.indexOf(column)] ?? '') === column);
    if (cells.some(Boolean) && !repeatsHeader) rows.push(rowOf(names, cells, line, delimiter));
    line = firstLine + read.lines;
    return null;
  };
  try {
    parse(lines.slice(at + 1).join('\n'), { ...LENIENT, delimiter, on_record: collect });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    rows.push({ line, fault: 'a quoted cell must end with a quote, and any quote inside it must be doubled' });
  }
  return rows;
}
