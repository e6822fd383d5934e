// What JavaScript and C both read. native/layout.h holds the same sizes, and draws them.

export const KERNEL_NAMES = ['avx512', 'avx2', 'neon-dotprod', 'neon', 'portable', 'scalar', 'javascript'] as const;
export type KernelName = (typeof KERNEL_NAMES)[number];

export const MAX_DIMENSIONS = 65_536;
export const MAX_BATCH = 64;
export const BLOCK_ROWS = 16;
export const SHELF_BLOCKS = 32;
export const BLOCK_HEADER_BYTES = BLOCK_ROWS * 8;
export const CACHE_LINE = 64;

const ROW_ALIGNMENT = 16;
const SEGMENT_DIMENSIONS = 64;
const MAX_REFLECTORS = 256;
const MAX_ROTATED_DIMENSIONS = 8192;
/** Every query pays for every reflector, and it takes this many rows to repay a further segment of them. */
const ROWS_PER_ROTATED_SEGMENT = 8192;

/** The floats that a row takes, with its padding. */
export function rowStride(dimensions: number): number {
  return Math.ceil(dimensions / ROW_ALIGNMENT) * ROW_ALIGNMENT;
}

/** In every segment, each row of a block has its codes, a scale and an unread length. */
export function shelfBytes(dimensions: number): number {
  const segmentBytes = BLOCK_ROWS * (SEGMENT_DIMENSIONS + 8);
  return SHELF_BLOCKS * (BLOCK_HEADER_BYTES + Math.ceil(dimensions / SEGMENT_DIMENSIONS) * segmentBytes);
}

export function isWorthRotating(dimensions: number): boolean {
  return dimensions > SEGMENT_DIMENSIONS && dimensions <= MAX_ROTATED_DIMENSIONS;
}

/** The floats of a basis for a partition of so many rows: reflectors for whole segments, over about half of a row at most. */
export function basisFloats(dimensions: number, rows: number): number {
  const affordable = 1 + Math.floor(rows / ROWS_PER_ROTATED_SEGMENT);
  const segments = Math.min(affordable, Math.ceil(dimensions / 2 / SEGMENT_DIMENSIONS));
  return Math.min(MAX_REFLECTORS, segments * SEGMENT_DIMENSIONS) * rowStride(dimensions);
}

export interface Slabs {
  readonly slabs: readonly Float32Array[];
  readonly slabItems: number;
}

/** All of an index's vectors. */
export interface Memory {
  /** The int8 copy is made to suit it. */
  readonly kernel: KernelName;
  readonly dimensions: number;
  readonly rows: Slabs;
  readonly shelves: Slabs;
}

/** Slabs are only ever added, so their number says how recent a copy of the memory is. */
export function slabCount({ rows, shelves }: Memory): number {
  return rows.slabs.length + shelves.slabs.length;
}

/** The blocks of a pass that were rotated by one basis. */
export interface RotatedBlocks {
  readonly basis: Float32Array;
  readonly listedBlocks: Int32Array;
  /** Room for the queries in that basis. */
  readonly queries: Float32Array;
  /** How many pieces of the blocks and of the queries the threads have taken, and how many queries are ready. */
  readonly progress: Int32Array;
}

/** A batch of queries over a snapshot of one partition. Every array is a view of shared memory. */
export interface Pass {
  readonly memory: Memory;
  /** The slots of the rows that have no int8 copy. */
  readonly looseRows: Int32Array;
  /** Pairs: a plain block's slot, and one bit for each of its live rows. */
  readonly listedBlocks: Int32Array;
  readonly rotated: readonly RotatedBlocks[];
  /** How many pieces of the loose rows and of the plain blocks the threads have taken. */
  readonly claimed: Int32Array;
  /** How many workers are in the middle of it. */
  readonly scanning: Int32Array;
  readonly queries: Float32Array;
  /** For each query: k, the floor, the count of hits and a lock, then k pairs of id and score. */
  readonly results: Float64Array;
}
