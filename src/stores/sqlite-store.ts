import type Database from 'libsql';
import { clock } from '../core/clock.js';
import type { Entry, EntryFilter, EntryHead, RequestKind } from '../core/entry.js';
import { VetocacheError } from '../core/errors.js';
import { vectorToBytes } from './format.js';
import {
  COLUMNS,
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
} from './rows.js';
import { CONDITIONS, findInSteps } from './sqlite-find.js';
import { openDatabase, transact, whenUnlocked } from './sqlite-format.js';
import { type Change, PAGE_LENGTH, type Store } from './store.js';

const BY_IDS = CONDITIONS.ids('?');
const PUT = `INSERT INTO entries (${COLUMNS}) VALUES (${COLUMNS.map(() => '?')}) ${REPLACE_ON_CONFLICT}`;
const CHANGES = 'SELECT CAST(position AS TEXT) AS position, type, subject FROM changes';
/** Deleted text stays in the write-ahead log until that is emptied, which costs a sync to disk. */
const EMPTY_LOG_AFTER_MS = 5000;

export class SqliteStore implements Store {
  readonly shared = true;
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  #lastWrite: Promise<unknown> = Promise.resolve();
  #emptyingLog: NodeJS.Timeout | undefined;

  private constructor(database: Database.Database) {
    this.#database = database;
  }

  static async open(path: string): Promise<SqliteStore> {
    return new SqliteStore(await openDatabase(path));
  }

  put(entries: readonly Entry[]): Promise<void> {
    return this.#write(() => {
      for (const entry of entries) this.#run(PUT, toValues(entry));
    });
  }

  async setVector(id: string, embedderId: string, vector: Float32Array): Promise<void> {
    const sql = 'UPDATE entries SET embedder_id = ?, vector = ? WHERE id = ?';
    await this.#write(() => this.#run(sql, [escaped(embedderId), vectorToBytes(vector), id]));
  }

  async setRequestKind(id: string, kind: RequestKind): Promise<void> {
    const sql = 'UPDATE entries SET request_kind = ?, request_kind_for = id WHERE id = ?';
    await this.#write(() => this.#run(sql, [kind, id]));
  }

  async get(ids: readonly string[]): Promise<Entry[]> {
    return (await this.#read<Row>(`SELECT * FROM entries WHERE ${BY_IDS}`, [idList(ids)])).map(toEntry);
  }

  async heads(ids: readonly string[]): Promise<EntryHead[]> {
    const sql = `SELECT ${HEAD_COLUMNS} FROM entries WHERE ${BY_IDS}`;
    return (await this.#read<HeadRow>(sql, [idList(ids)])).map(toHead);
  }

  async idsOf(exactKeys: readonly string[]): Promise<string[]> {
    const sql = 'SELECT id FROM entries WHERE exact_key IN (SELECT value FROM json_each(?))';
    return (await this.#read<{ id: string }>(sql, [idList(exactKeys)])).map(({ id }) => id);
  }

  find(filter: EntryFilter): AsyncIterable<string[]> {
    return findInSteps(filter, (sql, parameters) => this.#read(sql, parameters));
  }

  async delete(ids: readonly string[]): Promise<number> {
    const count = await this.#write(() => this.#run(`DELETE FROM entries WHERE ${BY_IDS}`, [idList(ids)]));
    if (count > 0) this.#emptyLogSoon();
    return count;
  }

  async announce(notice: string): Promise<void> {
    await this.#write(() => this.#run("INSERT INTO changes (type, subject) VALUES ('notice', ?)", [notice]));
  }

  async lastChange(): Promise<Change | undefined> {
    return (await this.#read<Change>(`${CHANGES} ORDER BY changes.position DESC LIMIT 1`, []))[0];
  }

  changesFrom(position: string): Promise<Change[]> {
    const sql = `${CHANGES} WHERE changes.position >= ? ORDER BY changes.position LIMIT ${PAGE_LENGTH}`;
    return this.#read<Change>(sql, [Number(position)]);
  }

  lease(key: string, holder: string, durationMs: number): Promise<string> {
    return this.#write(() => {
      const now = clock.now();
      this.#run('DELETE FROM leases WHERE expires_at <= ? OR (key = ? AND holder = ?)', [now, key, holder]);
      if (this.#run('INSERT OR IGNORE INTO leases VALUES (?, ?, ?)', [key, holder, now + durationMs])) return holder;
      return (this.#prepared('SELECT holder FROM leases WHERE key = ?').get([key]) as { holder: string }).holder;
    });
  }

  async release(key: string, holder: string): Promise<void> {
    await this.#write(() => this.#run('DELETE FROM leases WHERE key = ? AND holder = ?', [key, holder]));
  }

  async close(): Promise<void> {
    if (!this.#database.open) return;
    clearTimeout(this.#emptyingLog);
    // The driver keeps the file open until its statements are collected, which would leave the data in the log.
    this.#emptyLog();
    this.#statements.clear();
    this.#database.close();
  }

  /** Says whether it could: another process may be using the log, or the disk may be full. */
  #emptyLog(): boolean {
    try {
      return (this.#prepared('PRAGMA wal_checkpoint(TRUNCATE)').all([])[0] as { busy: number }).busy === 0;
    } catch {
      return false;
    }
  }

  #emptyLogSoon(): void {
    this.#emptyingLog ??= setTimeout(() => {
      this.#emptyingLog = undefined;
      if (this.#database.open && !this.#emptyLog()) this.#emptyLogSoon();
    }, EMPTY_LOG_AFTER_MS).unref();
  }

  /** Writes wait for the lock in line, so that none overtakes another. */
  #write<Result>(work: () => Result): Promise<Result> {
    const since = performance.now();
    const written = this.#lastWrite.then(() => whenUnlocked(() => transact(this.#open(), work), since));
    this.#lastWrite = written.catch(() => {});
    return written;
  }

  // Parameters always go as one array of `SqlValue`: a boolean, or a lone Buffer, makes the driver abort the process.
  #read<Result>(sql: string, parameters: SqlValue[]): Promise<Result[]> {
    return whenUnlocked(() => this.#prepared(sql).all(parameters) as Result[]);
  }

  /** Returns how many rows it changed. */
  #run(sql: string, parameters: SqlValue[]): number {
    return this.#prepared(sql).run(parameters).changes;
  }

  #prepared(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#open().prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  // The driver aborts the process if it is used once closed, as a write that waited for the lock might.
  #open(): Database.Database {
    if (!this.#database.open) throw new VetocacheError('CLOSED', 'the store is closed');
    return this.#database;
  }
}
