import { open } from 'node:fs/promises';

export const NPY_MAGIC = '\x93NUMPY';

interface NumberType {
  bytes: number;
  read(view: DataView, at: number, littleEndian: boolean): number;
}

interface Layout {
  start: number;
  dimensions: number;
  type: NumberType;
  littleEndian: boolean;
  /** Whether each row begins with its length. */
  counted: boolean;
}

function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return Number.NaN;
  const magnitude = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return bits >> 15 ? -magnitude : magnitude;
}

const FLOAT32: NumberType = { bytes: 4, read: (view, at, little) => view.getFloat32(at, little) };
const NUMPY_TYPES: Record<string, NumberType> = {
  f2: { bytes: 2, read: (view, at, little) => fromHalf(view.getUint16(at, little)) },
  f4: FLOAT32,
  f8: { bytes: 8, read: (view, at, little) => view.getFloat64(at, little) },
  i1: { bytes: 1, read: (view, at) => view.getInt8(at) },
};

export function npyLayout(head: Buffer): Layout {
  const start = head[6] === 1 ? 10 + head.readUInt16LE(8) : 12 + head.readUInt32LE(8);
  const header = head.toString('latin1', 0, start);
  const [, order, name = ''] = /'descr':\s*'(.)(\w+)'/.exec(header) ?? [];
  const type = NUMPY_TYPES[name];
  const fix = 'save it with np.save(path, np.ascontiguousarray(np.vstack(vectors), dtype="float32"))';
  if (!type) throw new Error(`the array does not hold floats; ${fix}`);
  if (/'fortran_order':\s*True/.test(header)) throw new Error(`the array is stored by column; ${fix}`);
  const [, dimensions] = /'shape':\s*\(\d+,(?: 1,)* (\d+)\)/.exec(header) ?? [];
  if (!dimensions) throw new Error('the array must have one row for each vector');
  return { start, dimensions: Number(dimensions), type, littleEndian: order !== '>', counted: false };
}

export function fvecsLayout(head: Buffer): Layout {
  return { ...rawLayout(head.readInt32LE(0)), counted: true };
}

export function rawLayout(dimensions: number | undefined): Layout {
  if (dimensions === undefined) throw new Error('raw float32 does not say how long a vector is; give --dimensions');
  return { start: 0, dimensions, type: FLOAT32, littleEndian: true, counted: false };
}

export async function* binaryVectors(path: string, layout: Layout): AsyncGenerator<[string, Float32Array]> {
  const { start, dimensions, type, littleEndian, counted } = layout;
  const first = counted ? 4 : 0;
  const rowBytes = first + dimensions * type.bytes;
  const file = await open(path);
  try {
    const { size } = await file.stat();
    if (dimensions < 1 || (size - start) % rowBytes !== 0) {
      throw new Error(`its size is not that of whole vectors of ${dimensions} dimensions`);
    }
    const view = new DataView(new ArrayBuffer(rowBytes));
    for (let row = 0; start + row * rowBytes < size; row++) {
      await file.read(view, 0, rowBytes, start + row * rowBytes);
      if (counted && view.getInt32(0, true) !== dimensions) throw new Error(`vector ${row + 1} has another length`);
      const vector = new Float32Array(dimensions);
      for (let at = 0; at < dimensions; at++) vector[at] = type.read(view, first + at * type.bytes, littleEndian);
      yield [`vector ${row + 1}`, vector];
    }
  } finally {
    await file.close();
  }
}
