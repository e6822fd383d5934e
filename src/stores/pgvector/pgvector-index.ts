import type { Entry } from '../../core/entry.js';
import { COLUMNS, escaped, type Row, toEntry } from '../rows.js';
import { PAGE_LENGTH } from '../store.js';
import type { IndexSearch, Nominees, RecordHead, StoreIndex } from '../store-index.js';
import { Builder } from './builder.js';
import type { Database } from './database.js';
import { indexSome } from './indexer.js';
import { search } from './search.js';
import { spaceOf } from './spaces.js';

/** More than one batch of writes adds, so that a store which is over its cap shrinks. */
const MOST_EVICTED = 2 * PAGE_LENGTH;
const PAYLOADS_AT_ONCE = 5000;

const ENTRIES = `SELECT ${COLUMNS.map((name) => (name === 'vector' ? 'NULL AS vector' : name))} FROM vetocache_entries`;
const RECORDS = `SELECT id, exact_key AS "exactKey" FROM vetocache_entries WHERE kind = 'feedback'`;
const SEARCHED = "SELECT id FROM vetocache_listings WHERE found_by = 'vector'";
const UNSEARCHED = `${ENTRIES} WHERE id = coalesce(
  (SELECT id FROM vetocache_listings WHERE found_by = 'scope' AND scope = $1 ORDER BY created_at DESC LIMIT 1),
  (SELECT id FROM vetocache_entries WHERE exact_key = $1))`;
// Two ranges, since an index cannot answer "<>".
const UNEMBEDDED = `(${SEARCHED} AND embedder_id < $1 UNION ALL ${SEARCHED} AND embedder_id > $1) unembedded`;
const HOLDING = `SELECT coalesce(array_agg(id) FILTER (WHERE strpos(payload, $1) > 0), '{}') AS ids,
    CASE WHEN count(*) = ${PAYLOADS_AT_ONCE} THEN max(id) END AS next
  FROM (SELECT id, payload FROM vetocache_entries WHERE id > $2 ORDER BY id LIMIT ${PAYLOADS_AT_ONCE}) page`;
const TOUCH = `UPDATE vetocache_listings SET used_at = now() WHERE id = ANY (ARRAY(
  SELECT id FROM vetocache_listings WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED))`;
// The least recently used entry of the largest share goes, again and again, so the nth largest loses 1/n at the most.
// One snapshot holds both count and entries, so processes that evict at the same time choose the same ones.
const SURPLUS = `WITH over AS (
    SELECT entries AS total,
      CASE WHEN listed_up_to IS NULL THEN least(greatest(entries - $1, 0), ${MOST_EVICTED}) ELSE 0 END AS excess
    FROM vetocache_index)
  SELECT total::float8, ARRAY(
    SELECT id FROM (
      SELECT share, entries, row_number() OVER (ORDER BY entries DESC, changed_at) AS place
      FROM vetocache_shares ORDER BY entries DESC, changed_at LIMIT excess) largest,
    LATERAL (
      SELECT id, row_number() OVER (ORDER BY used_at, created_at) AS turn FROM vetocache_listings
      WHERE share = largest.share ORDER BY used_at, created_at LIMIT (excess + place - 1) / place) oldest
    ORDER BY entries - turn DESC, place LIMIT excess) AS ids
  FROM over`;

/** The index of a Postgres store. `schema.ts` has its tables. */
export class PgvectorIndex implements StoreIndex {
  readonly #database: Database;
  readonly #builder: Builder;

  constructor(database: Database) {
    this.#database = database;
    this.#builder = new Builder(database);
  }

  size(): Promise<number> {
    return this.#number('SELECT entries AS number FROM vetocache_index', []);
  }

  async has(id: string): Promise<boolean> {
    return (await this.#ids('SELECT id FROM vetocache_entries WHERE id = $1', [id])).length > 0;
  }

  get(ids: readonly string[]): Promise<Entry[]> {
    return this.#entries(`${ENTRIES} WHERE id = ANY ($1)`, [ids]);
  }

  async withExactKey(exactKey: string): Promise<Entry | undefined> {
    return (await this.#entries(`${ENTRIES} WHERE exact_key = $1`, [exactKey]))[0];
  }

  async unsearchedIn(scope: string): Promise<Entry | undefined> {
    return (await this.#entries(UNSEARCHED, [scope]))[0];
  }

  searchableIn(scope: string, embedderId: string, limit: number): Promise<string[]> {
    const sql = `${SEARCHED} AND embedder_id = $1 AND scope = $2 ORDER BY created_at DESC LIMIT $3`;
    return this.#ids(sql, [escaped(embedderId), scope, limit]);
  }

  async search(asked: IndexSearch): Promise<Nominees> {
    const space = spaceOf(asked.scope, asked.embedderId, asked.vector.length);
    const { lacksGraph, ...found } = await search(this.#database, asked, space);
    // The process that saw it grow may have ended before it could build one.
    if (lacksGraph) this.#builder.want(space);
    return found;
  }

  records(ids?: readonly string[]): Promise<RecordHead[]> {
    return ids ? this.#database.query(`${RECORDS} AND id = ANY ($1)`, [ids]) : this.#database.query(RECORDS);
  }

  async holding(text: string, after: string): Promise<{ ids: string[]; next: string | null }> {
    const [page] = await this.#database.query<{ ids: string[]; next: string | null }>(HOLDING, [text, after]);
    return page ?? { ids: [], next: null };
  }

  unembedded(embedderId: string, except: readonly string[], limit: number): Promise<string[]> {
    return this.#ids(`SELECT id FROM ${UNEMBEDDED} WHERE id <> ALL ($2) LIMIT $3`, [
      escaped(embedderId),
      except,
      limit,
    ]);
  }

  countUnembedded(embedderId: string): Promise<number> {
    return this.#number(`SELECT count(*) AS number FROM ${UNEMBEDDED}`, [escaped(embedderId)]);
  }

  async touch(ids: readonly string[]): Promise<void> {
    await this.#database.query(TOUCH, [ids]);
  }

  async surplus(maxEntries: number): Promise<{ ids: string[]; size: number }> {
    const [found] = await this.#database.query<{ total: number; ids: string[] }>(SURPLUS, [maxEntries]);
    const { total = 0, ids = [] } = found ?? {};
    return { ids, size: total - ids.length };
  }

  maintain(): Promise<boolean> {
    return indexSome(this.#database, this.#builder);
  }

  async #entries(...statement: Parameters<Database['query']>): Promise<Entry[]> {
    return (await this.#database.query<Row>(...statement)).map(toEntry);
  }

  async #ids(...statement: Parameters<Database['query']>): Promise<string[]> {
    return (await this.#database.query<{ id: string }>(...statement)).map(({ id }) => id);
  }

  async #number(...statement: Parameters<Database['query']>): Promise<number> {
    return Number((await this.#database.query<{ number: string }>(...statement))[0]?.number ?? 0);
  }
}
