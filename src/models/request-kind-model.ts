import { REQUEST_KINDS, type RequestKind } from '../core/entry.js';
import { readShippedFile } from '../core/shipped-data.js';
import { BUCKETS, featuresOf } from './request-kind-features.js';

const KINDS = REQUEST_KINDS.length;
const DIMENSIONS = 384;
const HIDDEN = 256;
/** Weights are stored as 16-bit integers, in steps of this size. */
const STEP = 2 ** -10;

/** The parts of a weights file, in order, as `training/kinds/train.py` writes them. A text head ends after `buckets`. */
const LAYOUT = {
  thresholds: 2,
  bias: KINDS,
  buckets: BUCKETS * KINDS,
  hidden: HIDDEN * DIMENSIONS,
  hiddenBias: HIDDEN,
  output: KINDS * HIDDEN,
};

type Weights = Record<keyof typeof LAYOUT, Float32Array>;

function readWeights(name: string): Weights {
  const numbers = new Float32Array(new Int16Array(new Uint8Array(readShippedFile(`kinds/${name}.bin`)).buffer));
  let end = 0;
  const parts = Object.entries(LAYOUT).map(([part, length]) => {
    end += length;
    return [part, numbers.subarray(end - length, end).map((steps) => steps * STEP)];
  });
  return Object.fromEntries(parts);
}

/** Multiplies a matrix, stored row by row, with a vector. */
function multiply(matrix: Float32Array, vector: Float32Array): Float32Array {
  const { length } = vector;
  const product = new Float32Array(matrix.length / length);
  for (let row = 0, at = 0; row < product.length; row++) {
    let sum = 0;
    for (let column = 0; column < length; column++) sum += (matrix[at++] as number) * (vector[column] as number);
    product[row] = sum;
  }
  return product;
}

function vectorLogits({ hidden, hiddenBias, output }: Weights, vector: Float32Array): Float32Array {
  const length = Math.sqrt(multiply(vector, vector)[0] as number);
  const activations = multiply(hidden, vector).map((sum, at) => Math.max(0, sum / length + (hiddenBias[at] as number)));
  return multiply(output, activations);
}

/**
 * Tells a kind from a text: for a `request` its own, and for an `instruction` the one that it imposes on every request,
 * where `stable` means none.
 */
export class KindModel {
  readonly #text: Weights;
  readonly #vector: Weights;

  constructor(role: 'request' | 'instruction') {
    this.#text = readWeights(`${role}-text`);
    this.#vector = readWeights(`${role}-vector`);
  }

  /** It is more accurate with the default embedder's `vector`. `sure` raises the trained thresholds to that chance. */
  classify(excerpt: string, vector?: Float32Array, sure = 0): RequestKind {
    const weights = vector ? this.#vector : this.#text;
    const features = featuresOf(excerpt);
    if (features.length === 0) return 'stable';
    const fromVector = vector && vectorLogits(weights, vector);
    const odds = REQUEST_KINDS.map((_, kind) => {
      const fromText = features.reduce((sum, bucket) => sum + (weights.buckets[bucket * KINDS + kind] as number), 0);
      return Math.exp(
        (weights.bias[kind] as number) + fromText / Math.sqrt(features.length) + (fromVector?.[kind] ?? 0),
      );
    });
    const total = odds.reduce((sum, part) => sum + part);
    const [, volatile = 0, variety = 0, verbatim = 0] = odds.map((part) => part / total);
    const [uncacheable = 0, exactOnly = 0] = weights.thresholds;
    if (volatile + variety > Math.max(uncacheable, sure, verbatim)) return volatile >= variety ? 'volatile' : 'variety';
    return verbatim > Math.max(exactOnly, sure) ? 'verbatim' : 'stable';
  }
}
