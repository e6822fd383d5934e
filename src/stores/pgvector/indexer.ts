import { vectorFromBytes } from '../format.js';
import { unescaped } from '../rows.js';
import type { Builder } from './builder.js';
import type { Database } from './database.js';
import { listingsOf, TAKE_WRITERS_TURN } from './schema.js';
import { GRAPH_PREFIX, type Space, spaceOf, toHalfvec } from './spaces.js';

/** Writers wait while a page is listed. */
const LISTED_AT_ONCE = 1000;
/** Adding to a graph takes milliseconds for each vector, and deleting one of those entries waits meanwhile. */
const COPIED_AT_ONCE = { withGraphs: 32, without: 500 };

const STATE = `SELECT listed_up_to IS NULL AS listed,
  (SELECT scope FROM vetocache_listings WHERE waiting ORDER BY scope LIMIT 1) IS NOT NULL AS waiting,
  EXISTS (SELECT FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
    WHERE indrelid = 'vetocache_vectors'::regclass AND starts_with(relname, '${GRAPH_PREFIX}')) AS graphs
  FROM vetocache_index`;

const NEXT_PAGE = `(SELECT * FROM vetocache_entries WHERE id > (SELECT listed_up_to FROM vetocache_index)
  ORDER BY id LIMIT ${LISTED_AT_ONCE}) page`;
// Use was never stored, so until an entry is used its age decides when it is evicted.
const LIST_PAGE = `${TAKE_WRITERS_TURN};
  ${listingsOf(NEXT_PAGE, 'to_timestamp(least(greatest(created_at, 0) / 1000, extract(epoch FROM now())))')};
  UPDATE vetocache_index SET listed_up_to = (SELECT max(id) FROM ${NEXT_PAGE} HAVING count(*) = ${LISTED_AT_ONCE})`;

// JSON has no infinity.
const WAITING = `SELECT id, scope, embedder_id, vector, least(expires_at, 1e300) AS expires_at FROM vetocache_entries
  WHERE id = ANY (ARRAY(SELECT id FROM vetocache_listings WHERE waiting ORDER BY scope LIMIT $1))`;
// It waits for no row, so it cannot deadlock with a writer. A damaged vector counts as none, and so is embedded again.
const COPY = `WITH
  given AS (SELECT * FROM json_to_recordset($1)
    AS given (id text COLLATE "C", embedder_id text COLLATE "C", space text, expires_at double precision, embedding text)),
  free AS (SELECT id, embedder_id FROM vetocache_listings WHERE id = ANY ($2) AND waiting FOR NO KEY UPDATE SKIP LOCKED),
  taken AS (
    UPDATE vetocache_listings listing SET waiting = FALSE,
      embedder_id = CASE WHEN embedding IS NULL THEN '' ELSE given.embedder_id END
    FROM given JOIN free USING (id, embedder_id) WHERE listing.id = given.id AND listing.id = ANY ($2) RETURNING given.*)
  INSERT INTO vetocache_vectors SELECT id, space, expires_at, embedding::halfvec FROM taken WHERE embedding IS NOT NULL`;

interface Waiting {
  id: string;
  scope: string;
  embedder_id: string;
  vector: Uint8Array | null;
  expires_at: number;
}

function halfvecOrNull(vector: Float32Array | null): string | null {
  try {
    return vector && toHalfvec(vector);
  } catch {
    return null;
  }
}

/**
 * One step of the work that no writer waits for: listing the entries of a store from before the index, and copying
 * vectors to where pgvector can search them. The progress is in the store, so any process can carry on. Says whether
 * more is waiting.
 */
export async function indexSome(database: Database, builder: Builder): Promise<boolean> {
  const [state] = await database.query<{ listed: boolean; waiting: boolean; graphs: boolean }>(STATE);
  if (!state) return false;
  const { listed, waiting, graphs } = state;
  const step = async (): Promise<boolean> => {
    const limit = graphs ? COPIED_AT_ONCE.withGraphs : COPIED_AT_ONCE.without;
    if (waiting && (await copyVectors(database, builder, limit)) === limit) return true;
    if (!listed) await database.script(LIST_PAGE);
    return !listed;
  };
  const more = listed && !waiting ? false : await database.inTurn('indexing', step);
  // Building a graph is many times quicker than adding to one, so it waits until all the vectors are there.
  if (more === false) builder.resume();
  return more === true;
}

async function copyVectors(database: Database, builder: Builder, limit: number): Promise<number> {
  const spaces = new Map<string, Space>();
  const rows = (await database.query<Waiting>(WAITING, [limit])).map(({ scope, vector: bytes, ...row }) => {
    const vector = vectorFromBytes(bytes);
    const space = spaceOf(scope, unescaped(row.embedder_id), vector?.length ?? 0);
    spaces.set(space.name, space);
    return { ...row, space: space.name, embedding: halfvecOrNull(vector) };
  });
  await database.query(COPY, [JSON.stringify(rows), rows.map(({ id }) => id)]);
  await builder.consider(spaces);
  return rows.length;
}
