import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Database from 'libsql';
import { messageOf, VetocacheError } from '../core/errors.js';
import { CHANGE_LOG_LENGTH } from './store.js';

const FORMAT_VERSION = 1;
const APPLICATION_ID = 0x7665746f; // "veto"
const OPENING_WAIT_MS = 5000;
// The driver is synchronous, so a wait for another process's lock stalls the event loop.
const WORKING_WAIT_MS = 250;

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
  CREATE INDEX entries_by_owner ON entries (principal, namespace, kind);
  CREATE TABLE leases (key TEXT PRIMARY KEY, holder TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE changes (position INTEGER PRIMARY KEY, id TEXT NOT NULL);
  CREATE TRIGGER log_insert AFTER INSERT ON entries BEGIN INSERT INTO changes (id) VALUES (new.id); END;
  CREATE TRIGGER log_update AFTER UPDATE ON entries BEGIN INSERT INTO changes (id) VALUES (new.id); END;
  CREATE TRIGGER log_delete AFTER DELETE ON entries BEGIN INSERT INTO changes (id) VALUES (old.id); END;
  CREATE TRIGGER trim_log AFTER INSERT ON changes BEGIN
    DELETE FROM changes WHERE position <= new.position - ${CHANGE_LOG_LENGTH};
  END;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
`;

/** Only reads, so that a file which is not ours is left as it was. */
function isEmptyOrOurs(database: Database.Database): 'empty' | 'ours' {
  const { application, version, tables } = database
    .prepare(`SELECT application_id AS application, user_version AS version,
      (SELECT count(*) FROM sqlite_master) AS tables FROM pragma_application_id, pragma_user_version`)
    .get() as { application: number; version: number; tables: number };
  if (application === 0 && tables === 0) return 'empty';
  if (application !== APPLICATION_ID) throw new VetocacheError('STORE_FORMAT', 'it is the database of another program');
  if (version === FORMAT_VERSION) return 'ours';
  throw new VetocacheError(
    'STORE_FORMAT',
    `it has format ${version}, and this release reads ${FORMAT_VERSION}; upgrade vetocache`,
  );
}

/** Runs `work` as one write transaction. */
export function transact(database: Database.Database, work: () => void): void {
  database.exec('BEGIN IMMEDIATE');
  try {
    work();
    database.exec('COMMIT');
  } catch (error) {
    // A full disk has already ended the transaction.
    if (database.inTransaction) database.exec('ROLLBACK');
    throw error;
  }
}

export function openDatabase(path: string): Database.Database {
  let database: Database.Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true });
    // It will hold prompts and answers, so only its owner may read a new file.
    writeFileSync(path, '', { flag: 'a', mode: 0o600 });
    const opened = new Database(resolve(path));
    database = opened;
    opened.exec(`PRAGMA busy_timeout = ${OPENING_WAIT_MS}`);
    if (isEmptyOrOurs(opened) === 'empty') {
      transact(opened, () => {
        // Another process may have been first.
        if (isEmptyOrOurs(opened) === 'empty') opened.exec(SCHEMA);
      });
    }
    opened.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = ${WORKING_WAIT_MS}`);
    return opened;
  } catch (cause) {
    database?.close();
    const unreadable = /^(?:STORE_FORMAT|SQLITE_NOTADB|SQLITE_CORRUPT)/.test(String((cause as { code?: string }).code));
    const code = unreadable ? 'STORE_FORMAT' : 'STORE_UNAVAILABLE';
    throw new VetocacheError(code, `cannot open the store ${path}: ${messageOf(cause)}`, { cause });
  }
}
