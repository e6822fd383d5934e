import { type Pass, rowStride } from './layout.js';
import { bestFirst, type SearchHit, TopK } from './top-k.js';

const CLAIMED_ROWS = 64;

/** What native/scan_rows.c does, for a host without the addon. Its index has no blocks, so every row is loose. */
export function scanInJavaScript(pass: Pass, budgetMs = Infinity): boolean {
  const stopAt = performance.now() + budgetMs;
  const { slabs, slabItems } = pass.memory.rows;
  const stride = rowStride(pass.memory.dimensions);
  const shortlists = TopK.allOf(pass).map((best) => new Shortlist(best));
  while (!allClaimed(pass) && performance.now() < stopAt) {
    for (const slot of claimRows(pass)) {
      const slab = slabs[Math.floor(slot / slabItems)] as Float32Array;
      const place = slot % slabItems;
      for (const [position, shortlist] of shortlists.entries()) {
        const score = cosine(pass.queries, position * stride, slab, place * stride, stride);
        if (score >= shortlist.floor) shortlist.add({ id: idAt(slab, slabItems * stride + 2 * place), score });
      }
    }
  }
  for (const shortlist of shortlists) shortlist.publish();
  return allClaimed(pass);
}

function allClaimed({ claimed, looseRows }: Pass): boolean {
  return Atomics.load(claimed, 0) * CLAIMED_ROWS >= looseRows.length;
}

function claimRows({ claimed, looseRows }: Pass): Int32Array {
  const from = Atomics.add(claimed, 0, 1) * CLAIMED_ROWS;
  return looseRows.subarray(from, from + CLAIMED_ROWS);
}

function idAt(slab: Float32Array, floatOffset: number): number {
  return new Float64Array(slab.buffer, slab.byteOffset + 4 * floatOffset, 1)[0] as number;
}

/** Two sums, so that one addition need not wait for the last. */
function cosine(a: Float32Array, aStart: number, b: Float32Array, bStart: number, stride: number): number {
  let even = 0;
  let odd = 0;
  for (let i = 0; i < stride; i += 2) {
    even += (a[aStart + i] as number) * (b[bStart + i] as number);
    odd += (a[aStart + i + 1] as number) * (b[bStart + i + 1] as number);
  }
  return Math.max(-1, Math.min(1, Math.fround(even + odd)));
}

/** This thread's candidates for one query, cut back to the best K whenever there are twice as many. */
class Shortlist {
  floor: number;
  readonly #best: TopK;
  readonly #hits: SearchHit[] = [];

  constructor(best: TopK) {
    this.#best = best;
    this.floor = best.floor;
  }

  add(hit: SearchHit): void {
    const { k } = this.#best;
    if (this.#hits.push(hit) < 2 * k) return;
    this.#hits.sort(bestFirst).length = k;
    this.floor = (this.#hits[k - 1] as SearchHit).score;
  }

  publish(): void {
    if (this.#hits.length > 0) this.#best.merge(this.#hits);
  }
}
