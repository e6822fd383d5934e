// The file of a saved index. docs/search.md gives the format.
import { randomUUID } from 'node:crypto';
import { type FileHandle, open, realpath, rename, rm } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { z } from 'zod';
import { messageOf, VetocacheError } from '../core/errors.js';
import { MAX_DIMENSIONS } from './layout.js';
import type { RowStore } from './row-store.js';
import { lengthOf } from './vector.js';

const MAGIC = 'vetocache index\n';
const FORMAT = 1;
/** The magic, the format and the length of the contents. */
const HEADER_BYTES = MAGIC.length + 8;
const CHECKSUM_BYTES = 4;
/** Each takes the event loop a millisecond or two. */
const CHUNK_BYTES = 2 ** 20;
/** A few roundings of a float. The bound of a search counts on rows of length 1. */
const LENGTH_TOLERANCE = 2 ** -22;

const contentsSchema = z.strictObject({
  dimensions: z.int().min(1).max(MAX_DIMENSIONS),
  partitions: z.array(z.tuple([z.string(), z.int().min(1)])),
});
type Contents = z.infer<typeof contentsSchema>;

const rowsPerChunk = (dimensions: number): number => Math.floor(CHUNK_BYTES / (4 * dimensions));

/**
 * Saves the rows as they stand at the call. The file appears whole or not at all. Writing starts once `earlierSaves`
 * has resolved, so that an older, slower save cannot replace a newer one.
 */
export async function saveIndex(store: RowStore, path: string, earlierSaves: Promise<unknown>): Promise<void> {
  const partitions = [...store.partitions()];
  const rows = partitions.flatMap((partition) => partition.looseRows.concat(store.rowsIn(store.blocksOf(partition))));
  const contents: Contents = {
    dimensions: store.memory.dimensions,
    partitions: partitions.map(({ name, size }) => [name, size]),
  };
  const leave = store.readers.enter();
  await earlierSaves;
  // Renaming onto a symbolic link would replace the link, and leave its file out of date.
  const target = await realpath(path).catch(() => path);
  const partial = `${target}.${randomUUID()}.partial`;
  try {
    const file = await open(partial, 'wx', 0o600);
    await writeChecked(file, pieces(store, contents, rows)).finally(() => file.close());
    await rename(partial, target);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    throw new VetocacheError('INVALID_FILE', `cannot save the index to ${path}: ${messageOf(error)}`, { cause: error });
  } finally {
    leave();
  }
}

/** Each is valid until the next is asked for. */
function* pieces(store: RowStore, contents: Contents, rows: readonly number[]): Generator<NodeJS.ArrayBufferView> {
  const { dimensions } = contents;
  const json = Buffer.from(JSON.stringify(contents));
  yield* [Buffer.from(MAGIC), Uint32Array.of(FORMAT, json.length), json];
  yield Float64Array.from(rows, (row) => store.idOf(row));
  const chunk = new Float32Array(rowsPerChunk(dimensions) * dimensions);
  for (let first = 0; first < rows.length; first += rowsPerChunk(dimensions)) {
    const some = rows.slice(first, first + rowsPerChunk(dimensions));
    for (const [at, row] of some.entries()) chunk.set(store.vectorOf(row).subarray(0, dimensions), at * dimensions);
    yield chunk.subarray(0, some.length * dimensions);
  }
}

async function writeChecked(file: FileHandle, views: Iterable<NodeJS.ArrayBufferView>): Promise<void> {
  let checksum = 0;
  for (const view of views) {
    if (view.byteLength === 0) continue;
    checksum = crc32(view, checksum);
    await file.writeFile(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
  }
  await file.writeFile(new Uint8Array(Uint32Array.of(checksum).buffer));
  await file.sync();
}

/** Fills the store that `create` makes. After a failure that store is to be thrown away. */
export async function loadIndex(path: string, create: (dimensions: number) => RowStore): Promise<void> {
  let file: FileHandle | undefined;
  try {
    file = await open(path);
    const reader = new CheckedReader(file, (await file.stat()).size);
    const contents = await readContents(reader);
    await readRows(reader, contents, create(contents.dimensions));
    const { checksum } = reader;
    const [saved] = await reader.read(new Uint32Array(1));
    if (saved !== checksum) throw new Error('it is damaged: its checksum is wrong');
  } catch (error) {
    if (error instanceof VetocacheError) throw error;
    throw new VetocacheError('INVALID_FILE', `cannot load ${path}: ${messageOf(error)}`, { cause: error });
  } finally {
    await file?.close();
  }
}

class CheckedReader {
  /** Of all that has been read. */
  checksum = 0;
  unreadBytes: number;
  readonly #file: FileHandle;

  constructor(file: FileHandle, size: number) {
    this.#file = file;
    this.unreadBytes = size;
  }

  async read<View extends NodeJS.ArrayBufferView>(target: View): Promise<View> {
    const bytes = new Uint8Array(target.buffer, target.byteOffset, target.byteLength);
    for (let filled = 0; filled < bytes.length; ) {
      const { bytesRead } = await this.#file.read(bytes, filled, bytes.length - filled, null);
      if (bytesRead === 0) throw new Error('it is cut short');
      filled += bytesRead;
    }
    if (bytes.length > 0) this.checksum = crc32(bytes, this.checksum);
    this.unreadBytes -= bytes.length;
    return target;
  }
}

const countRows = ({ partitions }: Contents): number => partitions.reduce((sum, [, size]) => sum + size, 0);

/** Every length is held to the file's before memory is taken for it. */
async function readContents(reader: CheckedReader): Promise<Contents> {
  const header = await reader.read(Buffer.alloc(Math.min(HEADER_BYTES, reader.unreadBytes)));
  if (header.length < HEADER_BYTES || header.toString('latin1', 0, MAGIC.length) !== MAGIC) {
    throw new Error('it is not a saved index');
  }
  const format = header.readUInt32LE(MAGIC.length);
  if (format !== FORMAT) throw new Error(`it has format ${format}, and this version of vetocache reads ${FORMAT}`);
  const jsonBytes = header.readUInt32LE(MAGIC.length + 4);
  if (jsonBytes > reader.unreadBytes) throw new Error('it is cut short');
  const contents = parseContents((await reader.read(Buffer.alloc(jsonBytes))).toString());
  const expectedBytes = countRows(contents) * (8 + 4 * contents.dimensions) + CHECKSUM_BYTES;
  if (reader.unreadBytes < expectedBytes) throw new Error('it is cut short');
  if (reader.unreadBytes > expectedBytes) throw new Error('it is damaged: it is longer than its contents');
  return contents;
}

function parseContents(json: string): Contents {
  try {
    return contentsSchema.parse(JSON.parse(json));
  } catch {
    throw new Error('it is damaged: its list of contents is unreadable');
  }
}

async function readRows(reader: CheckedReader, contents: Contents, store: RowStore): Promise<void> {
  const { dimensions, partitions } = contents;
  const ids = await reader.read(new Float64Array(countRows(contents)));
  const perChunk = rowsPerChunk(dimensions);
  const chunk = new Float32Array(perChunk * dimensions);
  let row = 0;
  for (const [name, size] of partitions) {
    for (const end = row + size; row < end; row++) {
      const start = (row % perChunk) * dimensions;
      if (start === 0) await reader.read(chunk.subarray(0, (ids.length - row) * dimensions));
      const values = chunk.subarray(start, start + dimensions);
      const id = ids[row] as number;
      const sound = Number.isSafeInteger(id) && id >= 0 && Math.abs(lengthOf(values) - 1) <= LENGTH_TOLERANCE;
      // Not scaled again, so that every score stays as it was.
      if (sound) store.add(Math.abs(id), { values, norm: 1 }, name);
      if (store.size !== row + 1) throw new Error(`it is damaged at row ${row}`);
    }
  }
}
