import { pipeline } from 'node:stream';
import { type Info, type Options, parse } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import { textOf } from './text.js';

// Where two give vectors of one length the earlier wins, so that decimal commas are not taken for separators.
const DELIMITERS = ['\t', ';', '|', ',', ' '];
const SAMPLE_ROWS = 60;
const LIST = /^[[{(]([\d\s.,eE+-]+)[\]})]$/;
const LENIENT = { relax_quotes: true, relax_column_count: true, record_delimiter: ['\r\n', '\n', '\r'] };

interface Columns {
  from: number;
  to: number;
  /** The vector is one cell such as "[0.1, 0.2]", as pandas and pgvector write it. */
  listed: boolean;
}

const numberIn = (cell: string): number => (cell ? Number(cell.replace(',', '.').replace('−', '-')) : Number.NaN);
const isNumber = (cell: string): boolean => !Number.isNaN(numberIn(cell));

function cellsOf(record: string[], delimiter: string): string[] {
  const cells = record.map((cell) => cell.trim());
  return delimiter === ' ' ? cells.filter(Boolean) : cells;
}

/** pandas names its columns 0, 1, 2, … */
function isCount(cells: string[]): boolean {
  const numbers = cells.filter(isNumber).map(numberIn);
  return numbers.every((number, at) => Number.isInteger(number) && number === (numbers[0] as number) + at);
}

const isData = (cells: string[]): boolean => cells.some((cell) => LIST.test(cell)) || !isCount(cells);

function longestRun(holds: boolean[]): Pick<Columns, 'from' | 'to'> {
  let best = { from: 0, to: 0 };
  let from = 0;
  for (const [at, held] of holds.entries()) {
    if (!held) from = at + 1;
    else if (at + 1 - from > best.to - best.from) best = { from, to: at + 1 };
  }
  return best;
}

/** The widest list, or the longest run of columns that hold numbers, but for the ids and labels at its ends. */
function findColumns(rows: string[][]): Columns {
  const width = Math.max(0, ...rows.map((cells) => cells.length));
  const columns = Array.from({ length: width }, (_, at) => rows.map((cells) => cells[at] ?? ''));
  const mostly = (column: string[], test: (cell: string) => boolean): boolean =>
    column.filter(test).length >= rows.length / 2;
  const listSizes = columns.map((column) => (mostly(column, (cell) => LIST.test(cell)) ? column.join('').length : 0));
  const list = listSizes.indexOf(Math.max(1, ...listSizes));
  if (list >= 0) return { from: list, to: list + 1, listed: true };

  const { from, to } = longestRun(columns.map((column) => mostly(column, isNumber)));
  const values = columns.slice(from, to).map((column) => column.filter(isNumber).map(numberIn));
  const isLabel = values.map((column) => column.every(Number.isInteger) && column.some(Boolean));
  const quantised = values.every((column) => column.every(Number.isInteger));
  if (quantised) return { from, to, listed: false };
  return { from: from + isLabel.indexOf(false), to: from + isLabel.lastIndexOf(false) + 1, listed: false };
}

function vectorIn(cells: string[], { from, to, listed }: Columns): string[] {
  if (!listed) return cells.slice(from, to);
  const [, list] = LIST.exec(cells[from] ?? '') ?? [];
  return list?.trim().split(/[\s,]+/) ?? [cells[from] ?? ''];
}

function sniff(head: string): { delimiter: string; columns: Columns } {
  const readings = DELIMITERS.map((delimiter) => {
    const options: Options = { ...LENIENT, delimiter, to: SAMPLE_ROWS, skip_records_with_error: true };
    const rows = parseAll(head, options).map((record) => cellsOf(record, delimiter));
    const data = rows.filter(isData);
    const columns = findColumns(data);
    const widths = data.map((cells) => vectorIn(cells, columns).filter(isNumber).length);
    return { delimiter, columns, width: Math.max(0, ...widths) };
  });
  // A list is sure, whereas its own commas or spaces would pass for separators.
  const best = readings.find(({ columns }) => columns.listed) ?? readings.sort((a, b) => b.width - a.width)[0];
  if (!best || best.width < 2) throw new Error('found no rows of numbers');
  return best;
}

/** Reads delimited text. Rows with no numbers where the vector belongs are titles, headers or empty. */
export async function* tableVectors(path: string, head: string): AsyncGenerator<[string, number[]]> {
  const { delimiter, columns } = sniff(head);
  const records = pipeline(textOf(path), parse({ ...LENIENT, delimiter, info: true }), () => {});
  let width: number | undefined;
  for await (const { record, info } of records as AsyncIterable<{ record: string[]; info: Info }>) {
    const cells = cellsOf(record, delimiter);
    const texts = vectorIn(cells, columns);
    const place = `line ${info.lines}`;
    if (columns.listed ? !/^[[{(]/.test(cells[columns.from] ?? '') : isCount(texts)) continue;
    const vector = texts.map(numberIn);
    const bad = vector.findIndex(Number.isNaN);
    if (bad >= 0) throw new Error(`${place}: ${JSON.stringify(texts[bad]?.slice(0, 40))} is not a number`);
    width ??= cells.length;
    if (!columns.listed && cells.slice(width).some(Boolean))
      throw new Error(`${place} has more cells than those above`);
    yield [place, vector];
  }
}
