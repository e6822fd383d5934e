import type Database from 'libsql';
import type { Entry, EntryFilter, EntryHead, EntryKind } from '../core/entry.js';
import { openDatabase, transact } from './sqlite-format.js';
import { type Changes, PAGE_LENGTH, type Store } from './store.js';

type Value = string | number | Uint8Array | null;

interface HeadRow {
  id: string;
  kind: EntryKind;
  scope: string;
  exact_key: string;
  exact_only: number;
  embedder_id: string | null;
  vector: ArrayBuffer | null;
  created_at: number;
  expires_at: number;
}

interface Row extends HeadRow {
  key_version: number;
  principal: string;
  namespace: string;
  model: string;
  tags: string;
  text: string;
  payload: string;
  input_tokens: number | null;
  output_tokens: number | null;
  tokens_needed: number | null;
}

const CONDITIONS: Record<keyof EntryFilter, string> = {
  ids: 'id IN (SELECT value FROM json_each(?))',
  kind: 'kind = ?',
  principal: 'principal = ?',
  namespace: 'namespace = ?',
  model: 'model = ?',
  tag: 'EXISTS (SELECT 1 FROM json_each(tags) WHERE value = ?)',
  expiredBy: 'expires_at <= ?',
};

const bytesOf = (vector: Float32Array): Buffer => Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength);

function toHead(row: HeadRow): EntryHead {
  return {
    id: row.id,
    kind: row.kind,
    scope: row.scope,
    exactKey: row.exact_key,
    exactOnly: row.exact_only === 1,
    embedderId: row.embedder_id,
    vector: row.vector && new Float32Array(row.vector),
    createdAt: row.created_at,
    expiresAt: row.expires_at,
  };
}

function toEntry(row: Row): Entry {
  return {
    ...toHead(row),
    keyVersion: row.key_version,
    principal: row.principal,
    namespace: row.namespace,
    model: row.model,
    tags: JSON.parse(row.tags),
    text: row.text,
    payload: row.payload,
    usage: row.input_tokens === null ? null : { inputTokens: row.input_tokens, outputTokens: row.output_tokens ?? 0 },
    tokensNeeded: row.tokens_needed,
  };
}

function toRow(entry: Entry): Record<keyof Row, Value> {
  return {
    id: entry.id,
    kind: entry.kind,
    key_version: entry.keyVersion,
    principal: entry.principal,
    namespace: entry.namespace,
    model: entry.model,
    tags: JSON.stringify(entry.tags),
    scope: entry.scope,
    exact_key: entry.exactKey,
    exact_only: Number(entry.exactOnly),
    created_at: entry.createdAt,
    expires_at: entry.expiresAt,
    input_tokens: entry.usage?.inputTokens ?? null,
    output_tokens: entry.usage?.outputTokens ?? null,
    tokens_needed: entry.tokensNeeded,
    embedder_id: entry.embedderId,
    vector: entry.vector && bytesOf(entry.vector),
    text: entry.text,
    payload: entry.payload,
  };
}

export class SqliteStore implements Store {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  constructor(path: string) {
    this.#database = openDatabase(path);
  }

  async put(entries: readonly Entry[]): Promise<void> {
    transact(this.#database, () => {
      for (const entry of entries) {
        const row = toRow(entry);
        const columns = Object.keys(row);
        // REPLACE would not fire the trigger that logs the deletion.
        this.#run('DELETE FROM entries WHERE exact_key = ?', [entry.exactKey]);
        this.#run(`INSERT INTO entries (${columns}) VALUES (${columns.map(() => '?')})`, Object.values(row));
      }
    });
  }

  async setVector(id: string, embedderId: string, vector: Float32Array): Promise<void> {
    this.#run('UPDATE entries SET embedder_id = ?, vector = ? WHERE id = ?', [embedderId, bytesOf(vector), id]);
  }

  async get(ids: readonly string[]): Promise<Entry[]> {
    return this.#all<Row>(`SELECT * FROM entries WHERE ${CONDITIONS.ids}`, [JSON.stringify(ids)]).map(toEntry);
  }

  async delete(filter: EntryFilter): Promise<string[]> {
    const values = { ...filter, ids: filter.ids && JSON.stringify(filter.ids) };
    const fields = (Object.keys(CONDITIONS) as (keyof EntryFilter)[]).filter((field) => values[field] !== undefined);
    const where = ['TRUE', ...fields.map((field) => CONDITIONS[field])].join(' AND ');
    const parameters = fields.map((field) => values[field] ?? null);
    return this.#all<HeadRow>(`DELETE FROM entries WHERE ${where} RETURNING id`, parameters).map(({ id }) => id);
  }

  async *scan(): AsyncIterable<EntryHead[]> {
    const sql = `SELECT rowid, id, kind, scope, exact_key, exact_only, embedder_id, vector, created_at, expires_at
      FROM entries WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE_LENGTH}`;
    for (let after: number | undefined = 0; after !== undefined; ) {
      const rows: (HeadRow & { rowid: number })[] = this.#all(sql, [after]);
      yield rows.map(toHead);
      after = rows.at(-1)?.rowid;
    }
  }

  async cursor(): Promise<string> {
    const [last] = this.#all<{ position: number | null }>('SELECT max(position) AS position FROM changes', []);
    return String(last?.position ?? 0);
  }

  async changes(cursor: string): Promise<Changes | undefined> {
    const sql = `SELECT position, id FROM changes WHERE position > ? ORDER BY position LIMIT ${PAGE_LENGTH}`;
    const rows = this.#all<{ position: number; id: string }>(sql, [Number(cursor)]);
    if (rows[0] && rows[0].position !== Number(cursor) + 1) return undefined;
    return { cursor: String(rows.at(-1)?.position ?? cursor), ids: rows.map(({ id }) => id) };
  }

  async lease(key: string, holder: string, durationMs: number): Promise<string> {
    const now = Date.now();
    let current = holder;
    transact(this.#database, () => {
      this.#run('DELETE FROM leases WHERE expires_at <= ? OR (key = ? AND holder = ?)', [now, key, holder]);
      this.#run('INSERT OR IGNORE INTO leases VALUES (?, ?, ?)', [key, holder, now + durationMs]);
      current = this.#all<{ holder: string }>('SELECT holder FROM leases WHERE key = ?', [key])[0]?.holder ?? holder;
    });
    return current;
  }

  async release(key: string, holder: string): Promise<void> {
    this.#run('DELETE FROM leases WHERE key = ? AND holder = ?', [key, holder]);
  }

  async close(): Promise<void> {
    if (!this.#database.open) return;
    this.#statements.clear();
    // The driver keeps the file open until its statements are collected, which would leave the data in the log.
    this.#database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    this.#database.close();
  }

  #prepared(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  // Parameters always go as one array of `Value`: a boolean, or a lone Buffer, makes the driver abort the process.
  #run(sql: string, parameters: Value[]): void {
    this.#prepared(sql).run(parameters);
  }

  #all<Result>(sql: string, parameters: Value[]): Result[] {
    return this.#prepared(sql).all(parameters) as Result[];
  }
}
