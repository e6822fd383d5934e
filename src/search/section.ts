/** Blocks of one partition that share a basis. */
export class Section {
  /** The reflectors that rotate its rows. Plain blocks have none. */
  readonly basis: Float32Array | undefined;
  /** Pairs: a block's slot, and one bit for each of its live rows. In order of slot, so a scan runs along memory. */
  readonly listedBlocks: number[] = [];

  constructor(basis?: Float32Array) {
    this.basis = basis;
  }

  get blockCount(): number {
    return this.listedBlocks.length / 2;
  }

  blocks(): number[] {
    return this.listedBlocks.filter((_, at) => at % 2 === 0);
  }

  add(block: number, liveLanes: number): void {
    this.listedBlocks.splice(this.#placeOf(block), 0, block, liveLanes);
  }

  delete(block: number): void {
    this.listedBlocks.splice(this.#placeOf(block), 2);
  }

  liveLanes(block: number): number {
    return this.listedBlocks[this.#placeOf(block) + 1] as number;
  }

  clearLane(block: number, lane: number): void {
    const at = this.#placeOf(block) + 1;
    this.listedBlocks[at] = (this.listedBlocks[at] as number) & ~(1 << lane);
  }

  /** Where the block's pair is in the list, or belongs. */
  #placeOf(block: number): number {
    let low = 0;
    let high = this.blockCount;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.listedBlocks[2 * middle] as number) < block) low = middle + 1;
      else high = middle;
    }
    return 2 * low;
  }
}
