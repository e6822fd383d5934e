import { constants } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { messageOf } from '../../../core/errors.js';
import { readLines } from '../../text-file.js';

const TOO_LARGE = "one JSON document may hold 512 MB; write a vector on each line (jq -c '.[]'), or use .npy";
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

async function* documentVectors(path: string): AsyncGenerator<[string, unknown[]]> {
  if ((await stat(path)).size > constants.MAX_STRING_LENGTH) throw new Error(TOO_LARGE);
  const text = new TextDecoder().decode(await readFile(path));
  for (const [at, vector] of vectorsOf(text, 'as JSON').entries()) yield [`vector ${at + 1}`, vector];
}

/** Reads JSON Lines, or else, if the first line is no JSON by itself, one JSON document. */
export async function* jsonVectors(path: string): AsyncGenerator<[string, unknown[]]> {
  let [line, started] = [0, false];
  for await (const text of readLines(path, { fatal: false })) {
    line++;
    if (!text.trim()) continue;
    if (!started && !isJson(text)) return yield* documentVectors(path);
    started = true;
    const vectors = vectorsOf(text, `line ${line}`);
    for (const [at, vector] of vectors.entries()) {
      yield [vectors.length > 1 ? `line ${line}, vector ${at + 1}` : `line ${line}`, vector];
    }
  }
}
