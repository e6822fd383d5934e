import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '../core/errors.js';
import { requireAddon } from './addon.js';
import { allocateShared } from './arena.js';
import { BLOCK_ROWS, basisFloats, isWorthRotating, SHELF_BLOCKS, shelfBytes } from './layout.js';
import type { Partition, RowStore } from './row-store.js';

/** In a smaller partition, rotating the query costs about what it saves. */
const MIN_ROWS = 8192;
const FITTED_ROWS = 8192;
/** A section is written before the blocks that it replaces are freed, so these bound the extra memory. */
const SECTION_BYTES = 16 * 2 ** 20;
const SECTION_BLOCKS = 1024;
/** Plain blocks are left until there is one for so many rows of their partition. */
const ROWS_PER_PLAIN_BLOCK = 2048;
const MIN_PLAIN_BLOCKS = 16;
/** A burst of writes, such as a load, may end first: work starts after so long a pause, or else after the longest wait. */
const PAUSE_MS = 100;
const LONGEST_WAIT_MS = 2000;

/**
 * Keeps large partitions quick to search, in the background. It fits a basis to their rows, and rewrites their blocks a
 * section at a time, rotated and with similar rows together. No result depends on how far it has got.
 */
export class Arranger {
  readonly #store: RowStore;
  readonly #minRows: number;
  readonly #sectionBlocks: number;
  /** Those that are large, or still have arranged blocks. The one served last is at the end. */
  readonly #partitions = new Set<Partition>();
  #basis: Float32Array | undefined;
  /** The count of additions at which the basis is due to be fitted again. */
  #refitAt = 0;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = 0;
  #running: Promise<boolean> | undefined;
  #closed = false;

  /** Tests lower `minRows`. */
  constructor(store: RowStore, minRows = MIN_ROWS) {
    const { dimensions } = store.memory;
    this.#store = store;
    this.#minRows = minRows;
    this.#sectionBlocks = Math.min(SECTION_BLOCKS, SHELF_BLOCKS * Math.floor(SECTION_BYTES / shelfBytes(dimensions)));
    if (!isWorthRotating(dimensions)) return;
    store.onPacked = (partition) => {
      if (partition.size < minRows) return;
      this.#partitions.add(partition);
      if (this.#timer && performance.now() < this.#dueAt) this.#timer.refresh();
      else this.#schedule(PAUSE_MS);
    };
  }

  /** Does all the work that is due, without pauses. */
  async settle(): Promise<void> {
    while (await this.#step()) await nextTurn();
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#running?.catch(() => {});
  }

  /** The timer does not keep the process alive, so an exit waits for one step at most. */
  #schedule(delayMs: number): void {
    if (this.#closed || this.#timer) return;
    this.#dueAt = performance.now() + LONGEST_WAIT_MS;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#step().then((worked) => worked && this.#schedule(0), warn);
    }, delayMs).unref();
  }

  /** Resolves to whether there was anything to do. */
  async #step(): Promise<boolean> {
    if (this.#closed) return false;
    const joined = this.#running !== undefined;
    this.#running ??= this.#work().finally(() => {
      this.#running = undefined;
    });
    // A step that was under way may have looked before the latest writes.
    return (await this.#running) || joined;
  }

  async #work(): Promise<boolean> {
    for (const partition of this.#partitions) {
      if (partition.size < this.#minRows && partition.arranged.length === 0) this.#partitions.delete(partition);
    }
    const partitions = [...this.#partitions];
    const large = partitions.filter(({ size }) => size >= this.#minRows);
    // Waiting for the last refit to reach every block means that a search never meets more than two bases.
    const current = partitions.every(({ arranged }) => arranged.every(({ basis }) => basis === this.#basis));
    if (large.length > 0 && current && this.#store.additions >= this.#refitAt) {
      await this.#asReader(() => this.#fit(large));
      return true;
    }
    for (const partition of partitions) {
      const blocks = this.#dueBlocks(partition);
      if (blocks.length === 0) continue;
      this.#partitions.delete(partition);
      this.#partitions.add(partition);
      await this.#asReader(() => this.#arrange(partition, blocks));
      return true;
    }
    this.#store.shelves.trim();
    return false;
  }

  async #asReader(work: () => Promise<void>): Promise<void> {
    const leave = this.#store.readers.enter();
    await work().finally(leave);
  }

  async #fit(partitions: readonly Partition[]): Promise<void> {
    const store = this.#store;
    const blocks = partitions.flatMap((partition) => store.blocksOf(partition));
    const share = FITTED_ROWS / BLOCK_ROWS / blocks.length;
    const sample = blocks.filter((_, at) => Math.floor(at * share) > Math.floor((at - 1) * share));
    const floats = basisFloats(store.memory.dimensions, Math.max(...partitions.map(({ size }) => size)));
    const bytes = allocateShared(floats * Float32Array.BYTES_PER_ELEMENT);
    const basis = new Float32Array(bytes.buffer, bytes.byteOffset, floats);
    const refitAt = store.additions + Math.max(this.#minRows, store.size / 2);
    await requireAddon().fit({ memory: store.memory, rows: Int32Array.from(store.rowsIn(sample)), basis });
    this.#basis = basis;
    this.#refitAt = refitAt;
  }

  /** The blocks that should make the partition's next section, if any. */
  #dueBlocks({ size, plain, arranged }: Partition): number[] {
    const outdated = arranged.find(({ basis }) => basis !== this.#basis);
    const enoughPlain = plain.blockCount >= Math.max(MIN_PLAIN_BLOCKS, size / ROWS_PER_PLAIN_BLOCK);
    if (!this.#basis || (!outdated && !enoughPlain)) return [];
    const blocks = (outdated ?? plain).blocks().slice(-this.#sectionBlocks);
    // More rows group better. Taking in only sections of like size rewrites a row a few times at most.
    for (const section of arranged.toSorted((a, b) => a.blockCount - b.blockCount)) {
      const most = Math.min(2 * blocks.length, this.#sectionBlocks - blocks.length);
      if (section !== outdated && section.blockCount <= most) blocks.push(...section.blocks());
    }
    return blocks;
  }

  async #arrange(partition: Partition, oldBlocks: readonly number[]): Promise<void> {
    const store = this.#store;
    const basis = this.#basis as Float32Array;
    const rows = Int32Array.from(store.rowsIn(oldBlocks));
    const blocks = store.shelves.allocateMany(Math.floor(rows.length / BLOCK_ROWS));
    try {
      await requireAddon().arrange({ memory: store.memory, rows, basis, blocks });
    } catch (error) {
      for (const block of blocks) store.shelves.free(block);
      throw error;
    }
    store.adopt(partition, rows, blocks, basis);
  }
}

function warn(error: unknown): void {
  const message = `vetocache could not arrange its index (${messageOf(error)}), so searches are exact but slower`;
  process.emitWarning(message, { code: 'VETOCACHE_NOT_ARRANGED' });
}
