import { loadAddon } from './addon.js';
import { Arena } from './arena.js';
import { BLOCK_ROWS, blockBytes, type Memory, rowStride } from './layout.js';
import { Readers } from './readers.js';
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
  /** Pairs: a block's slot, and one bit for each of its live rows. */
  readonly listedBlocks: number[];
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
  readonly #blocks: Arena;
  readonly #partitions = new Map<string, Partition>();
  readonly #rowOfId = new Map<number, number>();
  // Indexed by slot. An object for each row would outweigh a short vector.
  readonly #partitionOfRow: (Partition | undefined)[] = [];
  readonly #blockOfRow: number[] = [];
  /** The row's lane in its block, or its place among the loose rows. */
  readonly #placeOfRow: number[] = [];
  readonly #placeOfBlock: number[] = [];

  constructor(dimensions: number, pruning: boolean) {
    this.#pruning = pruning;
    this.#rows = new Arena(rowStride(dimensions) * Float32Array.BYTES_PER_ELEMENT, Float64Array.BYTES_PER_ELEMENT);
    this.#blocks = new Arena(blockBytes(dimensions));
    this.memory = { dimensions, rows: this.#rows, blocks: this.#blocks };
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
    if (--partition.size === 0) this.#partitions.delete(partition.name);
    this.#pack(partition);
    return true;
  }

  #createPartition(name: string): Partition {
    const partition = { name, size: 0, looseRows: [], listedBlocks: [] };
    this.#partitions.set(name, partition);
    return partition;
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
  #pack({ looseRows, listedBlocks }: Partition): void {
    if (!this.#pruning || looseRows.length < BLOCK_ROWS) return;
    const block = this.#blocks.allocate();
    const rows = looseRows.splice(-BLOCK_ROWS);
    this.#blocks.item(Int32Array, block).set(rows);
    loadAddon()?.quantise(this.memory, block);
    for (const [lane, row] of rows.entries()) {
      this.#blockOfRow[row] = block;
      this.#placeOfRow[row] = lane;
    }
    this.#placeOfBlock[block] = listedBlocks.length;
    listedBlocks.push(block, ALL_LANES);
  }

  #removeFromBlock(partition: Partition, row: number): void {
    const block = this.#blockOfRow[row] as number;
    const lanesAt = (this.#placeOfBlock[block] as number) + 1;
    const liveLanes = (partition.listedBlocks[lanesAt] as number) & ~(1 << (this.#placeOfRow[row] as number));
    partition.listedBlocks[lanesAt] = liveLanes;

    const header = this.#blocks.item(Int32Array, block).subarray(0, BLOCK_ROWS);
    const liveRows = header.filter((_, lane) => (liveLanes >> lane) & 1);
    if (BLOCK_ROWS - liveRows.length <= MAX_HOLES) return;
    for (const liveRow of liveRows) this.#addLoose(partition, liveRow);
    this.#removeBlock(partition, block);
  }

  #removeBlock({ listedBlocks }: Partition, block: number): void {
    const [last, lastLanes] = listedBlocks.splice(-2) as [number, number];
    if (last !== block) {
      const place = this.#placeOfBlock[block] as number;
      listedBlocks[place] = last;
      listedBlocks[place + 1] = lastLanes;
      this.#placeOfBlock[last] = place;
    }
    this.readers.afterCurrent(() => this.#blocks.free(block));
  }
}
