import { randomUUID } from 'node:crypto';
import { Socket } from 'node:net';
import pg from 'pg';
import type { Entry, EntryFilter, EntryHead, RequestKind } from '../core/entry.js';
import type { Settings } from '../core/options.js';
import { vectorToBytes } from './format.js';
import type { Database } from './pgvector/database.js';
import { PgvectorIndex } from './pgvector/pgvector-index.js';
import { prepareIndex } from './pgvector/schema.js';
import { prepareTables } from './postgres-format.js';
import { CONNECT_LIMIT_MS, type RemoteStore, SILENCE_LIMIT_MS } from './remote.js';
import {
  COLUMNS,
  COMMON_CONDITIONS,
  type Conditions,
  escaped,
  HEAD_COLUMNS,
  type HeadRow,
  idList,
  REPLACE_ON_CONFLICT,
  type Row,
  type SqlValue,
  toEntry,
  toHead,
  toValues,
  toWhere,
} from './rows.js';
import { type Change, inPages, matchesAll, PAGE_LENGTH } from './store.js';

/** With the index in the store, every lookup needs a connection. */
const CONNECTIONS = { memory: 4, store: 10 };
/** How long a process that dies delays the index's upkeep. */
const TURN_MS = 5000;
/** A table or a column has gone, as when the database was emptied, or restored from an older copy. */
const NEEDS_PREPARING = /^(?:42P01|42703)$/;
/** Classes of SQLSTATE that waiting will not mend: credentials, a missing database or schema, privileges. */
const REFUSALS = /^(?:28|3D|3F|42)/;

const CONDITIONS: Conditions = {
  ...COMMON_CONDITIONS,
  // The index holds only the start of a principal, since Postgres limits the size of a key.
  principal: (value) => `left(principal, 256) = left(${value}, 256) AND principal = ${value}`,
  ids: (list) => `id = ANY (ARRAY(SELECT json_array_elements_text(${list})))`,
  tag: (tag) => `tags::jsonb ? ${tag}`,
};
const BY_IDS = CONDITIONS.ids('$1');
const CHANGES = 'SELECT position, type, subject FROM vetocache_changes';
const LEASE = `INSERT INTO vetocache_leases AS held VALUES ($1, $2, now() + $3 * interval '1 millisecond')
  ON CONFLICT (key) DO UPDATE SET
    holder = CASE WHEN held.expires_at <= now() THEN $2 ELSE held.holder END,
    expires_at = CASE WHEN held.expires_at <= now() OR held.holder = $2 THEN excluded.expires_at ELSE held.expires_at END
  RETURNING holder`;

/** Every operation is one statement, so a process that freezes or dies never leaves a lock held. */
export class PostgresStore implements RemoteStore {
  readonly shared = true;
  readonly index: PgvectorIndex | undefined;
  readonly #url: URL;
  readonly #pool: pg.Pool;
  readonly #sockets = new Set<Socket>();
  #prepared: Promise<void> | undefined;

  constructor(url: URL, index: Settings['index']) {
    this.#url = url;
    this.index = index === 'store' ? new PgvectorIndex(this.#asDatabase()) : undefined;
    this.#pool = new pg.Pool({
      connectionString: url.href,
      fallback_application_name: 'vetocache',
      max: CONNECTIONS[index],
      allowExitOnIdle: true,
      keepAlive: true,
      connectionTimeoutMillis: CONNECT_LIMIT_MS,
      query_timeout: SILENCE_LIMIT_MS,
      stream: () => this.#newSocket(),
    });
    // The pool drops an idle connection that breaks, and the next query reports the fault.
    this.#pool.on('error', () => {});
  }

  connect(): Promise<void> {
    this.#prepared ??= prepareTables(this.#pool)
      .then(() => this.index && prepareIndex(this.#pool))
      .catch((error) => {
        this.#prepared = undefined;
        throw error;
      });
    return this.#prepared;
  }

  isRefusal(error: Error): boolean {
    return error instanceof pg.DatabaseError
      ? REFUSALS.test(error.code ?? '')
      : /SASL|SSL|certificate/.test(error.message);
  }

  async put(entries: readonly Entry[]): Promise<void> {
    // One statement may not change a row twice.
    const latest = new Map(entries.map((entry) => [entry.exactKey, entry]));
    for (const page of inPages([...latest.values()])) {
      const tuples = page.map((_, row) => `(${COLUMNS.map((_, column) => `$${row * COLUMNS.length + column + 1}`)})`);
      const sql = `INSERT INTO vetocache_entries (${COLUMNS}) VALUES ${tuples} ${REPLACE_ON_CONFLICT}`;
      await this.#query(sql, page.flatMap(toValues));
    }
  }

  async setVector(id: string, embedderId: string, vector: Float32Array): Promise<void> {
    const sql = 'UPDATE vetocache_entries SET embedder_id = $1, vector = $2 WHERE id = $3';
    await this.#query(sql, [escaped(embedderId), vectorToBytes(vector), id]);
  }

  async setRequestKind(id: string, kind: RequestKind): Promise<void> {
    await this.#query('UPDATE vetocache_entries SET request_kind = $1, request_kind_for = id WHERE id = $2', [
      kind,
      id,
    ]);
  }

  async get(ids: readonly string[]): Promise<Entry[]> {
    return (await this.#query<Row>(`SELECT * FROM vetocache_entries WHERE ${BY_IDS}`, [idList(ids)])).map(toEntry);
  }

  async heads(ids: readonly string[]): Promise<EntryHead[]> {
    const sql = `SELECT ${HEAD_COLUMNS} FROM vetocache_entries WHERE ${BY_IDS}`;
    return (await this.#query<HeadRow>(sql, [idList(ids)])).map(toHead);
  }

  async idsOf(exactKeys: readonly string[]): Promise<string[]> {
    const sql = 'SELECT id FROM vetocache_entries WHERE exact_key = ANY (ARRAY(SELECT json_array_elements_text($1)))';
    return (await this.#query<{ id: string }>(sql, [idList(exactKeys)])).map(({ id }) => id);
  }

  async *find(filter: EntryFilter): AsyncIterable<string[]> {
    if (matchesAll(filter)) return yield* this.#everyId();
    const [where, values] = toWhere(filter, CONDITIONS, '$');
    const rows = await this.#query<{ id: string }>(`SELECT id FROM vetocache_entries WHERE ${where}`, values);
    yield* inPages(rows.map(({ id }) => id));
  }

  async delete(ids: readonly string[]): Promise<number> {
    return (await this.#query(`DELETE FROM vetocache_entries WHERE ${BY_IDS} RETURNING 1`, [idList(ids)])).length;
  }

  async announce(notice: string): Promise<void> {
    await this.#query("INSERT INTO vetocache_changes (type, subject) VALUES ('notice', $1)", [notice]);
  }

  async lastChange(): Promise<Change | undefined> {
    return (await this.#query<Change>(`${CHANGES} ORDER BY position DESC LIMIT 1`, []))[0];
  }

  changesFrom(position: string): Promise<Change[]> {
    return this.#query<Change>(`${CHANGES} WHERE position >= $1 ORDER BY position LIMIT ${PAGE_LENGTH}`, [position]);
  }

  async lease(key: string, holder: string, durationMs: number): Promise<string> {
    const [held] = await this.#query<{ holder: string }>(LEASE, [key, holder, durationMs]);
    return held?.holder ?? holder;
  }

  async release(key: string, holder: string): Promise<void> {
    await this.#query('DELETE FROM vetocache_leases WHERE key = $1 AND holder = $2', [key, holder]);
  }

  async close(): Promise<void> {
    if (this.#pool.ending) return;
    const ended = this.#pool.end();
    // A frozen server would never finish the goodbye.
    for (const socket of this.#sockets) socket.destroySoon();
    await ended;
  }

  /** A page at a time, so that memory does not grow with the table. */
  async *#everyId(): AsyncIterable<string[]> {
    const sql = `SELECT id FROM vetocache_entries WHERE id > $1 ORDER BY id LIMIT ${PAGE_LENGTH}`;
    for (let last = ''; ; ) {
      const ids = (await this.#query<{ id: string }>(sql, [last])).map(({ id }) => id);
      if (ids.length > 0) yield ids;
      if (ids.length < PAGE_LENGTH) return;
      last = ids.at(-1) as string;
    }
  }

  #asDatabase(): Database {
    return {
      query: (sql, values = []) => this.#query(sql, values),
      script: (sql) => this.#query(sql, []),
      slowly: (sql) => this.#slowly(sql),
      inTurn: async (key, work) => {
        const self = randomUUID();
        if ((await this.lease(key, self, TURN_MS)) !== self) return undefined;
        return work().finally(() => this.release(key, self));
      },
    };
  }

  async #slowly(sql: string): Promise<void> {
    if (this.#pool.ending) return;
    const stream = (): Socket => this.#newSocket().unref();
    const client = new pg.Client({ connectionString: this.#url.href, keepAlive: true, stream });
    // The query reports the fault too.
    client.on('error', () => {});
    await client.connect();
    await client.query(sql).finally(() => client.end());
  }

  /** Without values, `sql` may be several statements. The rows are then those of the last. */
  async #query<Result>(sql: string, values: (SqlValue | readonly string[])[]): Promise<Result[]> {
    await this.connect();
    try {
      return [await this.#pool.query(sql, values)].flat().at(-1)?.rows ?? [];
    } catch (error) {
      if (NEEDS_PREPARING.test((error as pg.DatabaseError).code ?? '')) this.#prepared = undefined;
      throw error;
    }
  }

  #newSocket(): Socket {
    const socket = new Socket();
    this.#sockets.add(socket);
    return socket.once('close', () => this.#sockets.delete(socket));
  }
}
