import { Arena } from './arena.js';
import { BLOCK_HEADER_BYTES, BLOCK_ROWS, SHELF_BLOCKS, shelfBytes } from './layout.js';

/** A partition holds at most one spare slot for this many in use. */
const BLOCKS_PER_SPARE = 16;

/** The slots of blocks, which lie 32 to a shelf. */
export class Shelves {
  readonly arena: Arena;
  readonly #freeSlots: number[] = [];

  constructor(dimensions: number) {
    this.arena = new Arena(shelfBytes(dimensions));
  }

  /** The next slots for a partition that has this many blocks. They are neighbours, unless they were used before. */
  allocateRun(blockCount: number): number[] {
    if (this.#freeSlots.length === 0) {
      const first = this.arena.allocate() * SHELF_BLOCKS;
      for (let slot = first + SHELF_BLOCKS - 1; slot >= first; slot--) this.#freeSlots.push(slot);
    }
    const length = Math.min(SHELF_BLOCKS, 1 + Math.floor(blockCount / BLOCKS_PER_SPARE));
    return this.#freeSlots.splice(-length).reverse();
  }

  free(slot: number): void {
    this.#freeSlots.push(slot);
  }

  /** The slots of the block's rows, in its header. */
  rowsOf(slot: number): Int32Array {
    const start = ((slot % SHELF_BLOCKS) * BLOCK_HEADER_BYTES) / Int32Array.BYTES_PER_ELEMENT;
    return this.arena.item(Int32Array, Math.floor(slot / SHELF_BLOCKS)).subarray(start, start + BLOCK_ROWS);
  }
}
