import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { messageOf } from '../../../core/errors.js';
import { textOf } from './text.js';

const VECTOR_FIELD = /^(?:values|.*(?:embedding|vector)s?)$/i;

/** Looks through arrays and objects, as in a provider's reply or a database's export. Named fields go first. */
function vectorsIn(value: unknown, named = false): unknown[][] {
  if (named && typeof value === 'string' && value.startsWith('[')) return vectorsIn(JSON.parse(value));
  if (typeof value !== 'object' || value === null) return [];
  if (Array.isArray(value)) {
    return value.some((item) => typeof item === 'number') ? [value] : value.flatMap((item) => vectorsIn(item, named));
  }
  for (const [name, field] of Object.entries(value)) {
    const found = VECTOR_FIELD.test(name) ? vectorsIn(field, true) : [];
    if (found.length > 0) return found;
  }
  return Object.values(value).flatMap((field) => vectorsIn(field));
}

function vectorsOf(text: string, place: string): unknown[][] {
  try {
    const vectors = vectorsIn(JSON.parse(text));
    if (vectors.length === 0) throw new Error('found no array of numbers');
    return vectors;
  } catch (error) {
    throw new Error(`${place}: ${messageOf(error)}`);
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Reads JSON Lines, or one JSON document. */
export async function* jsonVectors(path: string, head: string): AsyncGenerator<[string, unknown[]]> {
  if (!isJson(head.trimStart().split(/[\r\n]/, 1)[0] as string)) {
    const text = new TextDecoder().decode(await readFile(path));
    for (const [at, vector] of vectorsOf(text, 'as JSON').entries()) yield [`vector ${at + 1}`, vector];
    return;
  }
  const input = textOf(path);
  let line = 0;
  try {
    for await (const text of createInterface({ input, crlfDelay: Infinity })) {
      line++;
      const vectors = text.trim() ? vectorsOf(text, `line ${line}`) : [];
      for (const [at, vector] of vectors.entries()) {
        yield [vectors.length > 1 ? `line ${line}, vector ${at + 1}` : `line ${line}`, vector];
      }
    }
  } finally {
    input.destroy();
  }
}
