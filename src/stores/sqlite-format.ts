import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import { messageOf, VetocacheError } from '../core/errors.js';
import { checkFormat, FORMAT_VERSION } from './format.js';
import { ADDED_COLUMNS } from './rows.js';
import { CHANGE_LOG_LENGTH } from './store.js';

const APPLICATION_ID = 0x7665746f; // "veto"
const LOCK_WAIT_MS = 5000;
const LONGEST_PAUSE_MS = 16;

const SCHEMA = `
  CREATE TABLE entries (
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    key_version INTEGER NOT NULL,
    principal TEXT NOT NULL,
    namespace TEXT NOT NULL,
    model TEXT NOT NULL,
    tags TEXT NOT NULL,
    scope TEXT NOT NULL,
    exact_key TEXT NOT NULL UNIQUE,
    exact_only INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    input_tokens INTEGER,
    output_tokens INTEGER,
    tokens_needed INTEGER,
    embedder_id TEXT,
    vector BLOB,
    text TEXT NOT NULL,
    payload TEXT NOT NULL
  );
  CREATE INDEX entries_by_expiry ON entries (expires_at);
  CREATE INDEX entries_by_owner ON entries (principal, kind, namespace);
  CREATE TABLE leases (key TEXT PRIMARY KEY, holder TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE changes (position INTEGER PRIMARY KEY, type TEXT NOT NULL, subject TEXT NOT NULL);
  CREATE TRIGGER log_insert AFTER INSERT ON entries BEGIN
    INSERT INTO changes (type, subject) VALUES ('written', new.id);
  END;
  CREATE TRIGGER log_update AFTER UPDATE ON entries BEGIN
    INSERT INTO changes (type, subject) SELECT 'deleted', old.id WHERE old.id <> new.id OR old.payload <> new.payload;
    INSERT INTO changes (type, subject) VALUES ('written', new.id);
  END;
  CREATE TRIGGER log_delete AFTER DELETE ON entries BEGIN
    INSERT INTO changes (type, subject) VALUES ('deleted', old.id);
  END;
  CREATE TRIGGER trim_log AFTER INSERT ON changes BEGIN
    DELETE FROM changes WHERE position <= new.position - ${CHANGE_LOG_LENGTH};
  END;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
`;

const codeOf = (error: unknown): string => String((error as { code?: string }).code);

/** Tries again while another process holds the lock. SQLite's own wait would stall the event loop. */
export async function whenUnlocked<Result>(work: () => Result, since = performance.now()): Promise<Result> {
  const giveUpAt = since + LOCK_WAIT_MS;
  for (let pauseMs = 1; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    try {
      return work();
    } catch (error) {
      if (!codeOf(error).startsWith('SQLITE_BUSY') || performance.now() > giveUpAt) throw error;
    }
    await sleep(pauseMs);
  }
}

/** Runs `work` as one write transaction. */
export function transact<Result>(database: Database.Database, work: () => Result): Result {
  database.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    // A full disk has already ended the transaction.
    if (database.inTransaction) database.exec('ROLLBACK');
    throw error;
  }
}

/** Throws unless the file is empty, or a sound store of this format. It only reads, so a refused file stays as it was. */
function inspect(database: Database.Database): 'empty' | 'ours' {
  const { application, version, tables } = database
    .prepare(`SELECT application_id AS application, user_version AS version,
      (SELECT count(*) FROM sqlite_master) AS tables FROM pragma_application_id, pragma_user_version`)
    .get() as { application: number; version: number; tables: number };
  if (application === 0 && tables === 0) return 'empty';
  if (application !== APPLICATION_ID) throw new VetocacheError('STORE_FORMAT', 'it is the database of another program');
  checkFormat(version);
  const { quick_check: finding } = database.prepare('PRAGMA quick_check(1)').get() as { quick_check: string };
  if (finding !== 'ok') throw Object.assign(new Error('database disk image is malformed'), { code: 'SQLITE_CORRUPT' });
  return 'ours';
}

function missingColumns(database: Database.Database): string[] {
  const present = database.prepare("SELECT name FROM pragma_table_info('entries')").all() as { name: string }[];
  return ADDED_COLUMNS.filter((column) => !present.some(({ name }) => name === column));
}

function addColumns(database: Database.Database): void {
  for (const column of missingColumns(database)) database.exec(`ALTER TABLE entries ADD COLUMN ${column} TEXT`);
}

function createIfAbsent(path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  try {
    // It will hold prompts and answers, so only its owner may read it. An existing file must not be opened here:
    // closing it would drop the locks that SQLite holds on it elsewhere in this process.
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

function explain(path: string, cause: unknown): VetocacheError {
  const damaged = /^SQLITE_(?:NOTADB|CORRUPT)/.test(codeOf(cause));
  const advice = damaged ? '; it is left as it was: restore it, or move it away to start empty' : '';
  const code = damaged || codeOf(cause) === 'STORE_FORMAT' ? 'STORE_FORMAT' : 'STORE_UNAVAILABLE';
  return new VetocacheError(code, `cannot open the store ${path}: ${messageOf(cause)}${advice}`, { cause });
}

export async function openDatabase(path: string): Promise<Database.Database> {
  let opened: Database.Database | undefined;
  try {
    createIfAbsent(path);
    if (statSync(path).isDirectory()) throw new Error('it is a folder; name a file in it');
    const database = new Database(resolve(path), { timeout: 0 });
    opened = database;
    await whenUnlocked(() => {
      // Each is asked twice, since another process may be first.
      if (inspect(database) === 'empty') {
        transact(database, () => inspect(database) === 'empty' && database.exec(SCHEMA));
      }
      if (missingColumns(database).length > 0) transact(database, () => addColumns(database));
      // Without `secure_delete`, a deleted prompt would stay readable in the file's free pages.
      database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON');
    });
    return database;
  } catch (cause) {
    opened?.close();
    throw explain(path, cause);
  }
}
