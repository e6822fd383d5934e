import pg from 'pg';
import { vectorFromBytes } from '../format.js';
import { escaped } from '../rows.js';
import type { IndexSearch, Nominees } from '../store-index.js';
import type { Database } from './database.js';
import {
  graphOf,
  holdsAtLeast,
  inGraph,
  isBuilt,
  LARGE_SPACE,
  type Space,
  toHalfvec,
  WIDEST_STORED,
} from './spaces.js';

/** Half precision may put a near tie in the wrong order, or just under the floor. */
const SPARE = { nominees: 16, similarity: 0.002 };
const GRAPH_BREADTH = 200;
/** A search reads this many of the entries that are not in `vetocache_vectors` yet. */
const MOST_WAITING = 200;
/** The most numbers that one scan reads, so that it ends well within the store's deadline. */
const MOST_SCANNED = 20_000_000;

// These last for the transaction alone. They fix the plan whatever the statistics say, which lag behind a growing scope.
const SETTINGS = Object.entries({
  'hnsw.ef_search': GRAPH_BREADTH,
  // Goes on past rows that have expired or been deleted.
  'hnsw.iterative_scan': 'relaxed_order',
  enable_sort: 'off',
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  jit: 'off',
})
  .map(([name, value]) => `SET LOCAL ${name} = ${value};`)
  .join('');

interface Found {
  id: string | null;
  vector: Uint8Array | null;
  graph: boolean;
  scanned: number;
  waiting: number;
  listed: boolean;
}

const scanLimit = ({ dimensions }: Space): number =>
  Math.max(2 * LARGE_SPACE, Math.floor(MOST_SCANNED / Math.max(dimensions, 200)));

/** One statement, and so one snapshot: an entry is either waiting or in its space. */
function statementOf(
  { scope, embedderId, vector, k, minSimilarity, now, exhaustive }: IndexSearch,
  space: Space,
): string {
  const [asked, name, most] = [`'${toHalfvec(vector)}'::halfvec`, `'${space.name}'`, scanLimit(space)];
  const nominees = k + SPARE.nominees;
  const farthest = space.dimensions > WIDEST_STORED ? 2 : 1 - minSimilarity + SPARE.similarity;
  const rows = `SELECT id, embedding <=> ${asked} AS distance, expires_at FROM vetocache_vectors WHERE space = ${name}`;
  const tooLarge = exhaustive ? holdsAtLeast(name, most) : 'TRUE';
  return `WITH
    way AS MATERIALIZED (SELECT ${isBuilt(`'${graphOf(space).name}'`)} AND ${tooLarge} AS graph),
    scanned AS MATERIALIZED (${rows} AND NOT (SELECT graph FROM way) LIMIT ${most}),
    near AS (
      (SELECT id, distance FROM scanned WHERE expires_at > ${now} AND distance <= ${farthest}
        ORDER BY distance LIMIT ${nominees})
      UNION ALL
      (SELECT id, distance FROM (${rows} AND expires_at > ${now} AND (SELECT graph FROM way)
        ORDER BY ${inGraph('embedding', space)} <=> ${inGraph(asked, space)} LIMIT ${nominees}) walked)),
    waiting AS MATERIALIZED (
      SELECT id, embedder_id FROM vetocache_listings WHERE waiting AND scope = ${pg.escapeLiteral(scope)}
      LIMIT ${MOST_WAITING})
    SELECT id, vector, graph, listed_up_to IS NULL AS listed,
      (SELECT count(*)::integer FROM scanned) AS scanned, (SELECT count(*)::integer FROM waiting) AS waiting
    FROM way CROSS JOIN vetocache_index LEFT JOIN (
      SELECT id, vector FROM vetocache_entries WHERE expires_at + 0 > ${now} AND id = ANY (ARRAY(
        SELECT id FROM near WHERE distance <= ${farthest}
        UNION ALL SELECT id FROM waiting WHERE embedder_id = ${pg.escapeLiteral(escaped(embedderId))}))
    ) nominated ON TRUE`;
}

/** Scans a small space, and walks the graph of a large one. Also says whether the space should have a graph, and has none. */
export async function search(
  database: Database,
  asked: IndexSearch,
  space: Space,
): Promise<Nominees & { lacksGraph: boolean }> {
  const rows = await database.script<Found>(SETTINGS + statementOf(asked, space));
  const [{ graph, scanned, waiting, listed }] = rows as [Found];
  const sawAll = listed && !graph && scanned < scanLimit(space) && waiting < MOST_WAITING;
  return {
    nominees: rows.flatMap(({ id, vector }) => (id === null ? [] : [{ id, vector: vectorFromBytes(vector) }])),
    complete: sawAll && space.dimensions <= WIDEST_STORED,
    lacksGraph: !asked.exhaustive && scanned >= LARGE_SPACE,
  };
}
