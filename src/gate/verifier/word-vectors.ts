const DIMENSIONS = 96;

/** Unit vectors for the lexicon's common words, a signed byte to a dimension. The leading dimensions say most. */
export class WordVectors {
  readonly #cells: Int8Array;

  constructor(cells: Int8Array) {
    this.#cells = cells;
  }

  at(row: number): Int8Array {
    return this.#cells.subarray(row * DIMENSIONS, (row + 1) * DIMENSIONS);
  }
}

export function sumOf(vectors: readonly (Int8Array | undefined)[]): Int16Array {
  const sum = new Int16Array(DIMENSIONS);
  for (const vector of vectors) {
    if (vector) for (let at = 0; at < DIMENSIONS; at++) sum[at] = (sum[at] as number) + (vector[at] as number);
  }
  return sum;
}

export function cosine(a: Int8Array | Int16Array, b: Int8Array | Int16Array): number {
  let [product, squaresA, squaresB] = [0, 0, 0];
  for (let at = 0; at < a.length; at++) {
    const x = a[at] as number;
    const y = b[at] as number;
    product += x * y;
    squaresA += x * x;
    squaresB += y * y;
  }
  return product / (Math.sqrt(squaresA * squaresB) || 1);
}
