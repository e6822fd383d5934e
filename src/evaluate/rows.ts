import { getHeapStatistics } from 'node:v8';
import type { z } from 'zod';
import type { Notify } from '../core/breaker.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import { isObject } from '../core/json.js';
import { csvRows, fieldName, HEAD_LINES, type RawRow } from './csv.js';
import { printable } from './report/format.js';
import { readLines } from './text-file.js';

const MOST_FAULTS_SHOWN = 10;
const MOST_UNUSED_SHOWN = 30;
/** The work on the rows needs the rest. */
const MOST_OF_HEAP = 0.75;

const invalid = (message: string): VetocacheError => new VetocacheError('INVALID_FILE', message);

/** Counts a file's bad lines, and remembers the first few. */
export class LineFaults {
  count = 0;
  readonly #shown: string[] = [];

  add(line: number, fault: unknown): void {
    if (++this.count <= MOST_FAULTS_SHOWN) this.#shown.push(`line ${line}: ${printable(messageOf(fault))}`);
  }

  under(heading: string): string {
    const more = this.count > this.#shown.length ? [`and ${this.count - this.#shown.length} more`] : [];
    return [heading, ...this.#shown, ...more].join('\n  ');
  }
}

/** Throws an error that names each bad field. */
export function checked<Schema extends z.ZodType>(schema: Schema, fields: object): z.output<Schema> {
  const { data, error } = schema.safeParse(fields, {
    error: ({ input }) => (input === undefined ? 'missing' : undefined),
  });
  if (!error) return data;
  throw new Error(
    error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')).join('; '),
  );
}

function jsonRow(text: string, line: number): RawRow {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? { line, fields: value } : { line, fault: 'expected one JSON object on each line' };
  } catch (error) {
    return { line, fault: `expected one JSON object on each line: ${messageOf(error)}` };
  }
}

export async function* jsonRows(...parts: (string[] | AsyncIterable<string | undefined>)[]): AsyncGenerator<RawRow> {
  let line = 0;
  for (const part of parts) {
    for await (const text of part) {
      line++;
      if (text === undefined) yield { line, fault: 'not UTF-8 text' };
      else if (text.trim()) yield jsonRow(text, line);
    }
  }
}

/** The first lines tell the format. */
async function* rawRows(path: string, columns: readonly string[], known: readonly string[]): AsyncGenerator<RawRow> {
  const rest = readLines(path);
  try {
    const head: string[] = [];
    let opening = '';
    while (head.length < HEAD_LINES || !opening) {
      const { done, value } = await rest.next();
      if (done) break;
      head.push(value);
      opening += value.trimStart().slice(0, 80);
    }
    if (!opening) throw invalid(`${path} is empty`);
    if (/^\[\s*\{/.test(opening)) {
      throw invalid(`${path} is a JSON array; expected one object on each line (jq -c '.[]')`);
    }
    const isJson = /\.(?:jsonl?|ndjson)$/i.test(path) || opening.startsWith('{');
    yield* isJson ? jsonRows(head, rest) : csvRows(head, rest, columns, known);
  } finally {
    await rest.return(undefined);
  }
}

/** Running out of heap would end the process without a word of advice. */
function checkRoom(path: string, line: number): void {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  if (used < MOST_OF_HEAP * limit) return;
  const advice = `use a part of it, or set NODE_OPTIONS=--max-old-space-size=${4 * Math.round(limit / 2 ** 20)}`;
  throw invalid(`the rows of ${path} fill the memory by line ${line}; ${advice}`);
}

/**
 * Reads JSON Lines, or CSV whose header has at least `columns`, and throws `INVALID_FILE` naming the bad rows by line.
 * `convert` may refuse a row by throwing. `notify` is told of the columns that `schema` does not have.
 */
export async function readRows<Schema extends z.ZodObject, Row>(
  path: string,
  columns: readonly string[],
  schema: Schema,
  convert: (fields: z.output<Schema>, line: number) => Row,
  notify?: Notify,
): Promise<Row[]> {
  const known = Object.keys(schema.shape);
  const spellings = new Map(known.map((name) => [fieldName(name), name]));
  const unused = new Set<string>();
  const knownFields = (fields: object): object => {
    const kept: Record<string, unknown> = {};
    for (const [given, value] of Object.entries(fields)) {
      if (value === null) continue;
      const name = spellings.get(fieldName(given));
      if (name) kept[name] = value;
      else if (given && unused.size < MOST_UNUSED_SHOWN) unused.add(given);
    }
    return kept;
  };

  const rows: Row[] = [];
  const faults = new LineFaults();
  for await (const row of rawRows(path, columns, known)) {
    checkRoom(path, row.line);
    try {
      if ('fault' in row) throw new Error(row.fault);
      rows.push(convert(checked(schema, knownFields(row.fields)), row.line));
    } catch (error) {
      faults.add(row.line, error);
    }
  }
  if (unused.size > 0) {
    const names = printable([...unused].join(', '));
    notify?.(`unused columns in ${path}: ${names}. Those that are read are ${known.join(', ')}`);
  }
  if (faults.count > 0) throw invalid(faults.under(`cannot use ${path}:`));
  if (rows.length === 0) throw invalid(`${path} has no rows under its header`);
  return rows;
}
