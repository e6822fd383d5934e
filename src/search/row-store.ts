import { loadAddon } from './addon.js';
import { Arena } from './arena.js';
import { BLOCK_ROWS, type KernelName, type Memory, rowStride } from './layout.js';
import { Readers } from './readers.js';
import { Shelves } from './shelves.js';
import { type CheckedVector, writeUnit } from './vector.js';

const ALL_LANES = 2 ** BLOCK_ROWS - 1;
const LOOSE = -1;
// A scan still pays for a block's removed rows, so with more holes than this its rows are packed anew.
const MAX_HOLES = 2;

export interface Partition {
  readonly name: string;
  size: number;
  /** The slots of rows that wait for enough company to fill a block. */
  readonly looseRows: number[];
  /** Pairs: a block's slot, and one bit for each of its live rows. In order of slot, so a scan runs along memory. */
  readonly listedBlocks: number[];
  /** Slots held for the next blocks, so that these lie together however the partitions take turns. */
  readonly spareBlocks: number[];
}

/**
 * Which vector lies where. Rows and blocks are written once and never moved, and a freed slot is not reused while a
 * search that may read it still runs. So a copy of a partition's two lists is a consistent snapshot.
 */
export class RowStore {
  readonly memory: Memory;
  readonly readers = new Readers();
  readonly #pruning: boolean;
  readonly #rows: Arena;
  readonly #shelves: Shelves;
  readonly #partitions = new Map<string, Partition>();
  readonly #rowOfId = new Map<number, number>();
  // Indexed by slot. An object for each row would outweigh a short vector.
  readonly #partitionOfRow: (Partition | undefined)[] = [];
  readonly #blockOfRow: number[] = [];
  /** The row's lane in its block, or its place among the loose rows. */
  readonly #placeOfRow: number[] = [];

  constructor(dimensions: number, kernel: KernelName, pruning: boolean) {
    this.#pruning = pruning && kernel !== 'javascript';
    this.#rows = new Arena(rowStride(dimensions) * Float32Array.BYTES_PER_ELEMENT, Float64Array.BYTES_PER_ELEMENT);
    this.#shelves = new Shelves(dimensions);
    this.memory = { kernel, dimensions, rows: this.#rows, shelves: this.#shelves.arena };
  }

  get size(): number {
    return this.#rowOfId.size;
  }

  partition(name: string): Partition | undefined {
    return this.#partitions.get(name);
  }

  add(id: number, vector: CheckedVector, partitionName: string): void {
    // Allocated first, so that running out of memory does not lose the vector being replaced.
    const row = this.#rows.allocate();
    writeUnit(vector, this.#rows.item(Float32Array, row));
    this.#rows.trailer(Float64Array, row)[0] = id;
    this.remove(id);

    const partition = this.#partitions.get(partitionName) ?? this.#createPartition(partitionName);
    partition.size++;
    this.#rowOfId.set(id, row);
    this.#partitionOfRow[row] = partition;
    this.#addLoose(partition, row);
    this.#pack(partition);
  }

  remove(id: number): boolean {
    const row = this.#rowOfId.get(id);
    if (row === undefined) return false;
    const partition = this.#partitionOfRow[row] as Partition;
    this.#rowOfId.delete(id);
    this.#partitionOfRow[row] = undefined;
    if (this.#blockOfRow[row] === LOOSE) this.#removeLoose(partition, row);
    else this.#removeFromBlock(partition, row);
    this.readers.afterCurrent(() => this.#rows.free(row));
    if (--partition.size === 0) this.#deletePartition(partition);
    this.#pack(partition);
    return true;
  }

  #createPartition(name: string): Partition {
    const partition = { name, size: 0, looseRows: [], listedBlocks: [], spareBlocks: [] };
    this.#partitions.set(name, partition);
    return partition;
  }

  #deletePartition({ name, spareBlocks }: Partition): void {
    this.#partitions.delete(name);
    for (const block of spareBlocks) this.#shelves.free(block);
  }

  #addLoose(partition: Partition, row: number): void {
    this.#blockOfRow[row] = LOOSE;
    this.#placeOfRow[row] = partition.looseRows.push(row) - 1;
  }

  #removeLoose({ looseRows }: Partition, row: number): void {
    const last = looseRows.pop() as number;
    if (last === row) return;
    const place = this.#placeOfRow[row] as number;
    looseRows[place] = last;
    this.#placeOfRow[last] = place;
  }

  /** Gives the loose rows an int8 copy, if there are enough for a block. */
  #pack({ looseRows, listedBlocks, spareBlocks }: Partition): void {
    if (!this.#pruning || looseRows.length < BLOCK_ROWS) return;
    if (spareBlocks.length === 0) spareBlocks.push(...this.#shelves.allocateRun(listedBlocks.length / 2));
    const block = spareBlocks.shift() as number;
    const rows = looseRows.splice(-BLOCK_ROWS);
    this.#shelves.rowsOf(block).set(rows);
    loadAddon()?.quantise(this.memory, block);
    for (const [lane, row] of rows.entries()) {
      this.#blockOfRow[row] = block;
      this.#placeOfRow[row] = lane;
    }
    listedBlocks.splice(placeOfBlock(listedBlocks, block), 0, block, ALL_LANES);
  }

  #removeFromBlock(partition: Partition, row: number): void {
    const { listedBlocks } = partition;
    const block = this.#blockOfRow[row] as number;
    const place = placeOfBlock(listedBlocks, block);
    const liveLanes = (listedBlocks[place + 1] as number) & ~(1 << (this.#placeOfRow[row] as number));
    listedBlocks[place + 1] = liveLanes;

    const liveRows = this.#shelves.rowsOf(block).filter((_, lane) => (liveLanes >> lane) & 1);
    if (BLOCK_ROWS - liveRows.length <= MAX_HOLES) return;
    for (const liveRow of liveRows) this.#addLoose(partition, liveRow);
    listedBlocks.splice(place, 2);
    this.readers.afterCurrent(() => this.#shelves.free(block));
  }
}

/** Where the block's pair is in the list, or belongs. */
function placeOfBlock(listedBlocks: readonly number[], block: number): number {
  let low = 0;
  let high = listedBlocks.length / 2;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((listedBlocks[2 * middle] as number) < block) low = middle + 1;
    else high = middle;
  }
  return 2 * low;
}
