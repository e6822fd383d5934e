import { types } from 'node:util';
import { VetocacheError } from '../core/errors.js';

export type Vector = Float32Array | Float64Array | readonly number[];

/** A vector that has a direction, and its length. `values` may be the caller's own array. */
export interface CheckedVector {
  readonly values: Float32Array;
  readonly norm: number;
}

/** Refuses, by name, whatever has no cosine. `subject` says which vector it is: "the query", "the embedding". */
export function checkVector(vector: unknown, dimensions: number, subject = 'the vector'): CheckedVector {
  const values = toFloat32(vector, subject);
  if (values.length !== dimensions) {
    const detail = `${subject} has ${values.length} dimensions, the index holds ${dimensions}`;
    throw new VetocacheError('DIMENSION_MISMATCH', `${detail}; use one embedding model per index`);
  }
  const norm = lengthOf(values);
  if (norm === 0) throw new VetocacheError('INVALID_VECTOR', `${subject} is all zeros, so it has no direction`);
  if (!Number.isFinite(norm)) {
    const position = values.findIndex((value) => !Number.isFinite(value));
    throw new VetocacheError('INVALID_VECTOR', `${subject} has ${values[position]} at position ${position}`);
  }
  return { values, norm };
}

/** `vectors` is an array of them, or one `Float32Array` that holds them end to end. */
export function checkVectors(vectors: unknown, count: number, dimensions: number): CheckedVector[] {
  if (types.isFloat32Array(vectors)) {
    if (vectors.length !== count * dimensions) {
      const detail = `${count} vectors of ${dimensions} dimensions are ${count * dimensions} numbers`;
      throw new VetocacheError('DIMENSION_MISMATCH', `${detail}, not ${vectors.length}`);
    }
    const rows = Array.from({ length: count }, (_, at) => vectors.subarray(at * dimensions, (at + 1) * dimensions));
    return checkVectors(rows, count, dimensions);
  }
  if (!Array.isArray(vectors)) {
    throw new VetocacheError('INVALID_VECTOR', 'the vectors must be an array of vectors, or one Float32Array');
  }
  if (vectors.length !== count) {
    throw new VetocacheError('INVALID_VALUE', `there are ${count} ids and ${vectors.length} vectors`);
  }
  return Array.from(vectors, (vector, at) => checkVector(vector, dimensions, `vector ${at}`));
}

/** Writes the vector, scaled to length 1, to the start of `target`. */
export function writeUnit({ values, norm }: CheckedVector, target: Float32Array): void {
  const scale = 1 / norm;
  if (scale === 1) target.set(values);
  else for (let i = 0, { length } = values; i < length; i++) target[i] = (values[i] as number) * scale;
}

function toFloat32(vector: unknown, subject: string): Float32Array {
  if (types.isFloat32Array(vector)) return vector;
  if (types.isFloat64Array(vector)) return new Float32Array(vector);
  if (!Array.isArray(vector)) {
    throw new VetocacheError('INVALID_VECTOR', `${subject} must be a Float32Array or an array of numbers`);
  }
  const position = vector.findIndex((value) => typeof value !== 'number');
  if (position >= 0) throw new VetocacheError('INVALID_VECTOR', `${subject} has no number at position ${position}`);
  return new Float32Array(vector);
}

// In float64, where no float32 squared can overflow or vanish. Four sums, so that no addition waits for the last.
export function lengthOf(values: Float32Array): number {
  let a = 0;
  let b = 0;
  let c = 0;
  let d = 0;
  let i = 0;
  for (const last = values.length - 4; i <= last; i += 4) {
    a += square(values[i] as number);
    b += square(values[i + 1] as number);
    c += square(values[i + 2] as number);
    d += square(values[i + 3] as number);
  }
  for (; i < values.length; i++) a += square(values[i] as number);
  return Math.sqrt(a + b + c + d);
}

const square = (value: number): number => value * value;

export function cosine(a: Float32Array, b: Float32Array): number {
  const dot = (x: Float32Array, y: Float32Array): number => {
    let sum = 0;
    for (let at = 0; at < x.length; at++) sum += (x[at] as number) * (y[at] ?? 0);
    return sum;
  };
  return Math.min(1, dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)));
}
