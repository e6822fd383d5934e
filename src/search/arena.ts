import { loadAddon } from './addon.js';
import { CACHE_LINE } from './layout.js';

// Large enough that allocators map it fresh, so that a page costs nothing until it is written.
const SLAB_BYTES = 32 * 2 ** 20;

/** Zeroed shared memory that starts on a cache line. */
export function allocateShared(byteLength: number): Uint8Array<SharedArrayBuffer> {
  const buffer = new SharedArrayBuffer(byteLength + CACHE_LINE);
  return new Uint8Array(buffer, loadAddon()?.prepare(new Uint8Array(buffer)), byteLength);
}

/** Numbered slots of one size, in slabs that never move: growing copies nothing and disturbs no running search. */
export class Arena {
  readonly slabs: Float32Array[] = [];
  readonly slabItems: number;
  readonly #itemBytes: number;
  readonly #trailerBytes: number;
  readonly #freeSlots: number[] = [];
  #slotCount = 0;

  /** Each item may have a trailer. A slab keeps those together after its items, which so stay aligned. */
  constructor(itemBytes: number, trailerBytes = 0) {
    this.#itemBytes = itemBytes;
    this.#trailerBytes = trailerBytes;
    this.slabItems = Math.ceil(SLAB_BYTES / itemBytes);
  }

  allocate(): number {
    const reused = this.#freeSlots.pop();
    if (reused !== undefined) return reused;
    if (this.#slotCount === this.slabs.length * this.slabItems) {
      const bytes = allocateShared(this.slabItems * (this.#itemBytes + this.#trailerBytes));
      this.slabs.push(new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4));
    }
    return this.#slotCount++;
  }

  free(slot: number): void {
    this.#freeSlots.push(slot);
  }

  item<View>(type: ViewType<View>, slot: number): View {
    return this.#view(type, slot, 0, this.#itemBytes);
  }

  trailer<View>(type: ViewType<View>, slot: number): View {
    return this.#view(type, slot, this.slabItems * this.#itemBytes, this.#trailerBytes);
  }

  #view<View>(type: ViewType<View>, slot: number, start: number, bytes: number): View {
    const slab = this.slabs[Math.floor(slot / this.slabItems)] as Float32Array;
    const offset = slab.byteOffset + start + (slot % this.slabItems) * bytes;
    return new type(slab.buffer as SharedArrayBuffer, offset, bytes / type.BYTES_PER_ELEMENT);
  }
}

export interface ViewType<View> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: SharedArrayBuffer, byteOffset: number, length: number): View;
}
