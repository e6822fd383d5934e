import { VetocacheError } from '../../core/errors.js';
import { BLOCK_ROWS, rowStride, SHELF_BLOCKS, shelfBytes } from '../../search/layout.js';
import { formatCell } from '../report/format.js';

const MEGABYTE = 1e6;
/** An entry's id, and its places in the index's tables. */
const BOOKKEEPING_BYTES = 100;
/** Its keys, text and places in the cache's tables, without the answer. */
const CACHE_ENTRY_BYTES = 1500;
const BASE_BYTES = 150 * MEGABYTE;
const THREAD_BYTES = 15 * MEGABYTE;
/** The rest is left to the garbage collector and to the host's other work. */
const USABLE_SHARE = 0.8;

export function formatBytes(bytes: number): string {
  return bytes < 1000 * MEGABYTE
    ? `${Math.ceil(bytes / MEGABYTE)} MB`
    : `${formatCell(Math.round(bytes / 1e8) / 10)} GB`;
}

export function indexBytes(entries: number, dimensions: number): number {
  const floats = rowStride(dimensions) * Float32Array.BYTES_PER_ELEMENT;
  return entries * (floats + shelfBytes(dimensions) / (SHELF_BLOCKS * BLOCK_ROWS) + BOOKKEEPING_BYTES);
}

export interface Footprint {
  entries: number;
  dimensions: number;
  threads: number;
  /** Whether a whole cache is built too, beside the index. */
  wholeLookup: boolean;
}

export interface Room {
  /** The most entries that the free memory holds. */
  fits: number;
  /** The most that this run may put in its index, with its other work beside it. */
  testable: number;
}

/** Throws `INVALID_OPTIONS` where the run would not fit in `freeBytes`. */
export function planMemory({ entries, dimensions, threads, wholeLookup }: Footprint, freeBytes: number): Room {
  const fixed = BASE_BYTES + threads * THREAD_BYTES;
  const usable = Math.max(0, USABLE_SHARE * freeBytes - fixed);
  const indexed = indexBytes(1, dimensions);
  // The store in memory keeps a vector of its own.
  const cached = wholeLookup ? 2 * indexed + CACHE_ENTRY_BYTES : 0;
  const most = Math.floor(usable / (indexed + cached));
  if (entries > most) {
    const shape = `${formatCell(entries)} entries of ${formatCell(dimensions)} dimensions`;
    const needed = formatBytes((fixed + entries * (indexed + cached)) / USABLE_SHARE);
    throw new VetocacheError(
      'INVALID_OPTIONS',
      `measuring ${shape} needs about ${needed} of memory, and ${formatBytes(freeBytes)} is free; ` +
        `--entries ${roundDown(most)} is the most that fits`,
    );
  }
  return { fits: Math.floor(usable / indexed), testable: Math.floor((usable - entries * cached) / indexed) };
}

/** To two digits, which is all that an estimate can claim. */
export function roundDown(count: number): number {
  const step = 10 ** Math.max(0, `${Math.floor(count)}`.length - 2);
  return Math.floor(count / step) * step;
}
