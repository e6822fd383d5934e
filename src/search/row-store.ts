import { requireAddon } from './addon.js';
import { Arena } from './arena.js';
import { BLOCK_ROWS, type KernelName, type Memory, rowStride } from './layout.js';
import { Readers } from './readers.js';
import { Section } from './section.js';
import { Shelves } from './shelves.js';
import { type CheckedVector, writeUnit } from './vector.js';

// Not with `**`, whose result is a double: lists of those are slow to copy into a pass.
const ALL_LANES = (1 << BLOCK_ROWS) - 1;
const LOOSE = -1;
// A scan still pays for a block's removed rows, so with more holes than this its rows are packed anew.
const MAX_HOLES = 2;

export interface Partition {
  readonly name: string;
  size: number;
  /** The slots of rows that wait for enough company to fill a block. */
  readonly looseRows: number[];
  /** Blocks of rows as they came. */
  readonly plain: Section;
  /** Blocks of rows that have been rotated and grouped. */
  readonly arranged: Section[];
  /** Slots held for the next plain blocks, so that these lie together however the partitions take turns. */
  readonly spareBlocks: number[];
}

/**
 * Which vector lies where. Rows and blocks are written once and never moved, and a freed slot is not reused while a
 * search that may read it still runs. So a copy of a partition's lists is a consistent snapshot.
 */
export class RowStore {
  readonly memory: Memory;
  readonly readers = new Readers();
  readonly shelves: Shelves;
  /** How many rows have ever been added. */
  additions = 0;
  /** Told of each new plain block. */
  onPacked: ((partition: Partition) => void) | undefined;
  readonly #pruning: boolean;
  readonly #rows: Arena;
  readonly #partitions = new Map<string, Partition>();
  readonly #rowOfId = new Map<number, number>();
  // Indexed by slot. An object for each row would outweigh a short vector.
  readonly #partitionOfRow: (Partition | undefined)[] = [];
  readonly #blockOfRow: number[] = [];
  /** The row's lane in its block, or its place among the loose rows. */
  readonly #placeOfRow: number[] = [];
  readonly #sectionOfBlock = new Map<number, Section>();

  constructor(dimensions: number, kernel: KernelName, pruning: boolean) {
    this.#pruning = pruning && kernel !== 'javascript';
    this.#rows = new Arena(rowStride(dimensions) * Float32Array.BYTES_PER_ELEMENT, Float64Array.BYTES_PER_ELEMENT);
    this.shelves = new Shelves(dimensions);
    this.memory = { kernel, dimensions, rows: this.#rows, shelves: this.shelves.arena };
  }

  get size(): number {
    return this.#rowOfId.size;
  }

  partition(name: string): Partition | undefined {
    return this.#partitions.get(name);
  }

  partitions(): Iterable<Partition> {
    return this.#partitions.values();
  }

  /** Of length 1, and padded to the row stride. */
  vectorOf(row: number): Float32Array {
    return this.#rows.item(Float32Array, row);
  }

  idOf(row: number): number {
    return this.#rows.trailer(Float64Array, row)[0] as number;
  }

  blocksOf({ plain, arranged }: Partition): number[] {
    return [plain, ...arranged].flatMap((section) => section.blocks());
  }

  /** The slots of the live rows of listed blocks. */
  rowsIn(blocks: readonly number[]): number[] {
    const rows: number[] = [];
    for (const block of blocks) {
      const liveLanes = this.#sectionOf(block).liveLanes(block);
      if (liveLanes === 0) continue;
      const slots = this.shelves.rowsOf(block);
      for (let lane = 0; lane < BLOCK_ROWS; lane++) if ((liveLanes >> lane) & 1) rows.push(slots[lane] as number);
    }
    return rows;
  }

  add(id: number, vector: CheckedVector, partitionName: string): void {
    // Allocated first, so that running out of memory does not lose the vector being replaced.
    const row = this.#rows.allocate();
    writeUnit(vector, this.vectorOf(row));
    this.#rows.trailer(Float64Array, row)[0] = id;
    this.remove(id);

    const partition = this.#partitions.get(partitionName) ?? this.#createPartition(partitionName);
    partition.size++;
    this.additions++;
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
    this.#dissolveIfThin(partition, this.#detach(partition, row));
    this.readers.afterCurrent(() => this.#rows.free(row));
    if (--partition.size === 0) this.#deletePartition(partition);
    this.#pack(partition);
    return true;
  }

  /**
   * Moves rows into blocks that were written from them, 16 to each in turn; any further rows become loose. Some may
   * have been removed since, but the caller has stayed a reader, so their slots hold nothing else.
   */
  adopt(partition: Partition, rows: Int32Array, blocks: Int32Array, basis: Float32Array): void {
    const section = new Section(basis);
    partition.arranged.push(section);
    for (const block of blocks) this.#list(section, block);
    const changedBlocks = new Set(blocks);
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at] as number;
      const block = blocks[Math.floor(at / BLOCK_ROWS)];
      if (this.#partitionOfRow[row] === partition) {
        changedBlocks.add(this.#detach(partition, row));
        if (block === undefined) this.#addLoose(partition, row);
        else this.#place(row, block, at % BLOCK_ROWS);
      } else if (block !== undefined) {
        section.clearLane(block, at % BLOCK_ROWS);
      }
    }
    if (blocks.length === 0) partition.arranged.pop();
    this.#freeSpareBlocks(partition);
    // From the end of the lists, so that little of them has to move.
    for (const block of Int32Array.from(changedBlocks).sort().reverse()) this.#dissolveIfThin(partition, block);
    this.#pack(partition);
  }

  #createPartition(name: string): Partition {
    const partition = { name, size: 0, looseRows: [], plain: new Section(), arranged: [], spareBlocks: [] };
    this.#partitions.set(name, partition);
    return partition;
  }

  #deletePartition(partition: Partition): void {
    this.#partitions.delete(partition.name);
    this.#freeSpareBlocks(partition);
  }

  #freeSpareBlocks({ spareBlocks }: Partition): void {
    for (const block of spareBlocks.splice(0)) this.shelves.free(block);
  }

  #sectionOf(block: number): Section {
    return this.#sectionOfBlock.get(block) as Section;
  }

  #list(section: Section, block: number): void {
    section.add(block, ALL_LANES);
    this.#sectionOfBlock.set(block, section);
  }

  #place(row: number, block: number, place: number): void {
    this.#blockOfRow[row] = block;
    this.#placeOfRow[row] = place;
  }

  #addLoose({ looseRows }: Partition, row: number): void {
    this.#place(row, LOOSE, looseRows.push(row) - 1);
  }

  /** Takes the row out of the partition's lists, and returns the block that it was in. */
  #detach({ looseRows }: Partition, row: number): number {
    const block = this.#blockOfRow[row] as number;
    const place = this.#placeOfRow[row] as number;
    if (block !== LOOSE) {
      this.#sectionOf(block).clearLane(block, place);
      return block;
    }
    const last = looseRows.pop() as number;
    if (last !== row) {
      looseRows[place] = last;
      this.#placeOfRow[last] = place;
    }
    return LOOSE;
  }

  /** Gives the loose rows an int8 copy, while there are enough for a block. */
  #pack(partition: Partition): void {
    const { looseRows, plain, spareBlocks } = partition;
    while (this.#pruning && looseRows.length >= BLOCK_ROWS) {
      if (spareBlocks.length === 0) spareBlocks.push(...this.shelves.allocateRun(plain.blockCount));
      const block = spareBlocks.shift() as number;
      const rows = looseRows.splice(-BLOCK_ROWS);
      this.shelves.rowsOf(block).set(rows);
      requireAddon().quantise(this.memory, block);
      for (const [lane, row] of rows.entries()) this.#place(row, block, lane);
      this.#list(plain, block);
      this.onPacked?.(partition);
    }
  }

  #dissolveIfThin(partition: Partition, block: number): void {
    if (block === LOOSE) return;
    const section = this.#sectionOf(block);
    if (section.liveLanes(block) === ALL_LANES) return;
    const liveRows = this.rowsIn([block]);
    if (BLOCK_ROWS - liveRows.length <= MAX_HOLES) return;
    for (const row of liveRows) this.#addLoose(partition, row);
    section.delete(block);
    this.#sectionOfBlock.delete(block);
    if (section.basis && section.blockCount === 0) partition.arranged.splice(partition.arranged.indexOf(section), 1);
    this.readers.afterCurrent(() => this.shelves.free(block));
  }
}
