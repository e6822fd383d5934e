// A space is the vectors that may be compared: those of one scope, from one embedder, of one width. A large space has
// an HNSW graph of its own, so no search of a graph is filtered, and one tenant's rows cannot crowd out another's.
import { hash } from 'node:crypto';
import { checkVector } from '../../search/vector.js';

/** From this many vectors on, a space has a graph. */
export const LARGE_SPACE = 5000;
/** pgvector's limits for a `halfvec`. A wider vector is cut short, which may cost a neighbour but never a score. */
export const WIDEST_STORED = 16_000;
const WIDEST_IN_GRAPH = 4000;
/** Cosine ignores length, and whole numbers are quick to print. This is as fine as half precision. */
const LENGTH = 2 ** 15;

export const GRAPH_PREFIX = 'vetocache_hnsw_';

export interface Space {
  name: string;
  dimensions: number;
}

export function spaceOf(scope: string, embedderId: string, dimensions: number): Space {
  return { name: hash('sha256', JSON.stringify([scope, embedderId, dimensions])).slice(0, 40), dimensions };
}

/** Throws if the vector has no direction. */
export function toHalfvec(vector: Float32Array): string {
  const { values, norm } = checkVector(vector, vector.length);
  const whole = new Int32Array(Math.min(values.length, WIDEST_STORED));
  for (let at = 0; at < whole.length; at++) whole[at] = Math.round(((values[at] as number) / norm) * LENGTH);
  return `[${whole.join()}]`;
}

/** What the space's graph holds of `halfvec`, which is an SQL expression. */
export const inGraph = (halfvec: string, { dimensions }: Space): string =>
  dimensions > WIDEST_IN_GRAPH
    ? `(subvector(${halfvec}, 1, ${WIDEST_IN_GRAPH})::halfvec(${WIDEST_IN_GRAPH}))`
    : `(${halfvec}::halfvec(${dimensions}))`;

export const graphOf = (space: Space): { name: string; on: string } => ({
  name: GRAPH_PREFIX + space.name,
  on: `vetocache_vectors USING hnsw (${inGraph('embedding', space)} halfvec_cosine_ops) WHERE space = '${space.name}'`,
});

/** Selects the Postgres index of this name, in this store's own schema. */
export const indexNamed = (name: string): string =>
  `SELECT FROM pg_index WHERE indexrelid = to_regclass(quote_ident(current_schema()) || '.' || ${name})`;

/** These two give SQL conditions. */
export const isBuilt = (name: string): string => `EXISTS (${indexNamed(name)} AND indisvalid)`;

export const holdsAtLeast = (space: string, count: number): string =>
  `EXISTS (SELECT FROM vetocache_vectors WHERE space = ${space} OFFSET ${count - 1})`;
