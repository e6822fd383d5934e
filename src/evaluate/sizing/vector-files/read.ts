import { createReadStream } from 'node:fs';
import { extname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { messageOf, VetocacheError } from '../../../core/errors.js';
import { checkVector } from '../../../search/vector.js';
import { printable } from '../../report/format.js';
import { binaryVectors, fvecsLayout, NPY_MAGIC, npyLayout, rawLayout } from './binary.js';
import { jsonVectors } from './json.js';
import { tableVectors } from './table.js';

const HEAD_BYTES = 2 ** 20;
const FORMATS = 'use .npy, .fvecs, raw float32 (.f32), or JSON, JSON Lines or CSV in UTF-8';

async function candidatesIn(path: string, dimensions?: number): Promise<AsyncIterable<[place: string, unknown]>> {
  const head = await buffer(createReadStream(path, { end: HEAD_BYTES }));
  const extension = extname(path).toLowerCase();
  if (head.length < 4) throw new Error('it is empty');
  if (head.toString('latin1', 0, NPY_MAGIC.length) === NPY_MAGIC) return binaryVectors(path, npyLayout(head));
  if (extension === '.fvecs') return binaryVectors(path, fvecsLayout(head));
  if (['.f32', '.bin', '.raw'].includes(extension)) return binaryVectors(path, rawLayout(dimensions));
  if (head.includes(0)) throw new Error(`its format is not one that bench reads; ${FORMATS}`);
  const text = new TextDecoder().decode(head);
  const isJson = ['.json', '.jsonl', '.ndjson'].includes(extension) || /^(?:.*\n)?\s*[[{]/.test(text);
  return isJson ? jsonVectors(path) : tableVectors(path, text);
}

/** The file's vectors, as far as the caller reads. Throws `INVALID_FILE`, naming the place of the first bad one. */
export async function* readVectors(path: string, rawDimensions?: number): AsyncGenerator<Float32Array> {
  let dimensions: number | undefined;
  try {
    for await (const [place, numbers] of await candidatesIn(path, rawDimensions)) {
      const { length } = numbers as ArrayLike<unknown>;
      dimensions ??= length;
      if (length !== dimensions) throw new Error(`${place} has ${length} dimensions, but the first has ${dimensions}`);
      yield checkVector(numbers, dimensions, place).values;
    }
  } catch (cause) {
    if (cause instanceof VetocacheError && cause.code === 'INVALID_FILE') throw cause;
    throw new VetocacheError('INVALID_FILE', `cannot use ${path}: ${printable(messageOf(cause))}`, { cause });
  }
}
