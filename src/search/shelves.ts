import { requireAddon } from './addon.js';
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
    if (this.#freeSlots.length === 0) this.#addShelf();
    const length = Math.min(SHELF_BLOCKS, 1 + Math.floor(blockCount / BLOCKS_PER_SPARE));
    return this.#freeSlots.splice(-length).reverse();
  }

  /** In order, and the lowest that are free, so that the highest shelves tend to empty. */
  allocateMany(count: number): Int32Array {
    while (this.#freeSlots.length < count) this.#addShelf();
    this.#freeSlots.sort((a, b) => b - a);
    return Int32Array.from(this.#freeSlots.splice(this.#freeSlots.length - count).reverse());
  }

  /** Gives the memory of empty shelves back to the system. */
  trim(): void {
    const slots = this.#freeSlots.splice(0).sort((a, b) => b - a);
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at] as number;
      const shelf = Math.floor(slot / SHELF_BLOCKS);
      if (slots[at + SHELF_BLOCKS - 1] === shelf * SHELF_BLOCKS) {
        requireAddon().discard(this.arena.item(Uint8Array, shelf));
        this.arena.free(shelf);
        at += SHELF_BLOCKS - 1;
      } else {
        this.#freeSlots.push(slot);
      }
    }
  }

  free(slot: number): void {
    this.#freeSlots.push(slot);
  }

  /** The slots of the block's rows, in its header. */
  rowsOf(slot: number): Int32Array {
    const start = ((slot % SHELF_BLOCKS) * BLOCK_HEADER_BYTES) / Int32Array.BYTES_PER_ELEMENT;
    return this.arena.item(Int32Array, Math.floor(slot / SHELF_BLOCKS)).subarray(start, start + BLOCK_ROWS);
  }

  #addShelf(): void {
    const first = this.arena.allocate() * SHELF_BLOCKS;
    for (let slot = first + SHELF_BLOCKS - 1; slot >= first; slot--) this.#freeSlots.push(slot);
  }
}
