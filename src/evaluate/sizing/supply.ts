import { basename } from 'node:path';
import { VetocacheError } from '../../core/errors.js';
import { Random } from '../random.js';
import { type Distribution, vectorSource } from '../synthetic-vectors.js';
import type { Pace } from './pace.js';
import { readVectors } from './vector-files/read.js';

const MOST_QUERIES = 1000;
const FEWEST_VECTORS = 10;
/** Of a sample, one in so many is held out as a query. */
const QUERY_EVERY = 10;
const READING_TIME = 0.25;
const SAMPLE_MEMORY = 0.25;
/** A copy loses one component in so many, which leaves it at a cosine of about 0.98 from its original. */
const VARIED_EVERY = 32;

export interface Origin {
  kind: 'generated' | 'file' | 'embedder';
  name: string;
  /** How many real vectors are stored before varied copies of them follow. Null for generated ones. */
  originals: number | null;
}

/** The vectors to measure with. */
export interface Supply {
  readonly origin: Origin;
  readonly dimensions: number;
  /** None of these is stored. */
  readonly queries: readonly Float32Array[];
  /** Starts the same endless sequence of rows again. */
  rows(): () => Float32Array;
}

export function generatedSupply(dimensions: number, distribution: Distribution): Supply {
  const start = (): { queries: Float32Array[]; next: () => Float32Array } => {
    const next = vectorSource({ dimensions, distribution });
    return { queries: Array.from({ length: MOST_QUERIES }, next), next };
  };
  const origin = { kind: 'generated', name: distribution, originals: null } as const;
  return { origin, dimensions, queries: start().queries, rows: () => start().next };
}

function variedCopy(original: Float32Array, random: Random): Float32Array {
  const copy = original.slice();
  for (let left = Math.floor(copy.length / VARIED_EVERY); left > 0; left--) copy[random.below(copy.length)] = 0;
  return copy.some(Boolean) ? copy : original;
}

/** Copies keep what decides the cost of a search: the share of the rows that comes close to a query. */
export function sampleSupply(
  origin: Omit<Origin, 'originals'>,
  stored: readonly Float32Array[],
  queries: readonly Float32Array[],
): Supply {
  return {
    origin: { ...origin, originals: stored.length },
    dimensions: (stored[0] as Float32Array).length,
    queries,
    rows() {
      const random = new Random(1);
      let turn = 0;
      return () => {
        const original = stored[turn % stored.length] as Float32Array;
        return turn++ < stored.length ? original : variedCopy(original, random);
      };
    },
  };
}

/** Reads no further than `most` vectors to store, or than its share of the time and the memory allows. */
export async function fileSupply(
  path: string,
  most: number,
  dimensions: number | undefined,
  pace: Pace,
): Promise<Supply> {
  const vectors: Float32Array[] = [];
  const timeIsUp = pace.allow(READING_TIME);
  const mostBytes = SAMPLE_MEMORY * process.availableMemory();
  for await (const vector of readVectors(path, dimensions)) {
    pace.announce('Reading the vectors');
    const count = vectors.push(vector);
    if (count < MOST_QUERIES) continue;
    if (count >= most + MOST_QUERIES || count * vector.byteLength > mostBytes || timeIsUp()) break;
  }
  if (vectors.length < FEWEST_VECTORS) {
    const found = `${path} holds ${vectors.length} vectors`;
    throw new VetocacheError('INVALID_FILE', `${found}; bench needs ${FEWEST_VECTORS}, and is better with thousands`);
  }
  // Files are often sorted by subject, and neither the queries nor a small store should be of one.
  const shuffled = new Random(1).shuffled(vectors);
  const queries = shuffled.splice(0, Math.min(MOST_QUERIES, Math.floor(vectors.length / QUERY_EVERY)));
  return sampleSupply({ kind: 'file', name: basename(path) }, shuffled, queries);
}
