import { readFile } from 'node:fs/promises';
import type { z } from 'zod';
import { messageOf, VetocacheError } from '../core/errors.js';
import { isObject } from '../core/json.js';
import { csvRows, fieldName, type RawRow } from './csv.js';
import { printable } from './report/format.js';

const MOST_FAULTS_SHOWN = 10;

const invalid = (message: string): VetocacheError => new VetocacheError('INVALID_FILE', message);

export async function readText(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error) => {
    throw invalid(`cannot read ${path}: ${messageOf(error)}`);
  });
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw invalid(`${path} is not UTF-8 text; save it as UTF-8 ("CSV UTF-8" in a spreadsheet)`);
  }
}

function jsonRow(text: string, line: number): RawRow {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? { line, fields: value } : { line, fault: 'expected one JSON object on each line' };
  } catch (error) {
    return { line, fault: `expected one JSON object on each line: ${messageOf(error)}` };
  }
}

/** Gives the fields that `known` lists their proper spelling, and drops those that are null. */
function respell(fields: object, known: readonly string[]): object {
  const spellingOf = (given: string): string => known.find((name) => fieldName(name) === fieldName(given)) ?? given;
  const given = Object.entries(fields).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([name, value]) => [spellingOf(name), value]));
}

/**
 * Reads JSON Lines, or CSV whose header has at least `columns`, and throws `INVALID_FILE` naming the bad rows by line.
 * `convert` may refuse a row by throwing.
 */
export async function readRows<Schema extends z.ZodObject, Row>(
  path: string,
  columns: readonly string[],
  schema: Schema,
  convert: (fields: z.output<Schema>) => Row,
): Promise<Row[]> {
  const text = await readText(path);
  if (!text.trim()) throw invalid(`${path} is empty`);
  if (/^\s*\[\s*\{/.test(text))
    throw invalid(`${path} is a JSON array; expected one object on each line (jq -c '.[]')`);
  const lines = text.split(/\r*\n|\r/);
  const isJson = /\.(?:jsonl?|ndjson)$/i.test(path) || /^\s*\{/.test(text);
  const raw = isJson
    ? lines.flatMap((line, at) => (line.trim() ? [jsonRow(line, at + 1)] : []))
    : csvRows(lines, columns);

  const known = Object.keys(schema.shape);
  const rows: Row[] = [];
  const faults: string[] = [];
  for (const row of raw) {
    try {
      if ('fault' in row) throw new Error(row.fault);
      const { data, error } = schema.safeParse(respell(row.fields, known), {
        error: ({ input }) => (input === undefined ? 'missing' : undefined),
      });
      if (error) throw new Error(error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`).join('; '));
      rows.push(convert(data));
    } catch (error) {
      faults.push(`line ${row.line}: ${printable(messageOf(error))}`);
    }
  }
  if (faults.length > 0) {
    const more = faults.length > MOST_FAULTS_SHOWN ? [`and ${faults.length - MOST_FAULTS_SHOWN} more`] : [];
    throw invalid([`cannot use ${path}:`, ...faults.slice(0, MOST_FAULTS_SHOWN), ...more].join('\n  '));
  }
  if (rows.length === 0) throw invalid(`${path} has no rows under its header`);
  return rows;
}
