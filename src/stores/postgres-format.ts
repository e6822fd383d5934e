import type { Pool } from 'pg';
import { checkFormat, FORMAT_VERSION } from './format.js';
import { ADDED_COLUMNS } from './rows.js';
import { CHANGE_LOG_LENGTH } from './store.js';

export const LOCK_CLASS = 0x7665746f; // "veto"

// Numbers are double precision, as in JavaScript, so that no value from a request can make a write fail.
const SCHEMA = `
  CREATE TABLE vetocache_format AS SELECT ${FORMAT_VERSION} AS version;
  CREATE TABLE vetocache_entries (
    id text COLLATE "C" PRIMARY KEY,
    kind text NOT NULL,
    key_version integer NOT NULL,
    principal text NOT NULL,
    namespace text NOT NULL,
    model text NOT NULL,
    tags text NOT NULL,
    scope text NOT NULL,
    exact_key text COLLATE "C" NOT NULL UNIQUE,
    exact_only smallint NOT NULL,
    created_at double precision NOT NULL,
    expires_at double precision NOT NULL,
    input_tokens double precision,
    output_tokens double precision,
    tokens_needed double precision,
    embedder_id text,
    vector bytea,
    text text NOT NULL,
    payload text NOT NULL
  );
  ALTER TABLE vetocache_entries ALTER vector SET STORAGE EXTERNAL;
  CREATE INDEX ON vetocache_entries (expires_at);
  CREATE INDEX ON vetocache_entries (left(principal, 256), kind);
  CREATE UNLOGGED TABLE vetocache_leases (key text PRIMARY KEY, holder text NOT NULL, expires_at timestamptz NOT NULL);
  CREATE TABLE vetocache_changes (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    type text NOT NULL,
    subject text NOT NULL
  );

  -- Writers take turns, so that positions become visible in their order and a reader never skips one.
  CREATE OR REPLACE FUNCTION vetocache_take_turn() RETURNS trigger LANGUAGE plpgsql AS $body$ BEGIN
    PERFORM pg_advisory_xact_lock(${LOCK_CLASS}, hashtext(TG_TABLE_SCHEMA));
    RETURN NULL;
  END $body$;
  CREATE TRIGGER take_turn BEFORE INSERT OR UPDATE OR DELETE ON vetocache_entries
    EXECUTE FUNCTION vetocache_take_turn();
  CREATE TRIGGER take_turn BEFORE INSERT ON vetocache_changes EXECUTE FUNCTION vetocache_take_turn();

  CREATE OR REPLACE FUNCTION vetocache_log() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $body$
  BEGIN
    IF TG_OP = 'TRUNCATE' THEN
      DELETE FROM vetocache_changes;
    ELSIF TG_OP = 'DELETE' OR (TG_OP = 'UPDATE' AND (old.id <> new.id OR old.payload <> new.payload)) THEN
      INSERT INTO vetocache_changes (type, subject) VALUES ('deleted', old.id);
    END IF;
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
      INSERT INTO vetocache_changes (type, subject) VALUES ('written', new.id);
    END IF;
    RETURN NULL;
  END $body$;
  CREATE TRIGGER log_row AFTER INSERT OR UPDATE OR DELETE ON vetocache_entries
    FOR EACH ROW EXECUTE FUNCTION vetocache_log();
  CREATE TRIGGER log_truncation AFTER TRUNCATE ON vetocache_entries EXECUTE FUNCTION vetocache_log();

  -- Also sweeps up the leases of processes that died.
  CREATE OR REPLACE FUNCTION vetocache_trim() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $body$
  BEGIN
    DELETE FROM vetocache_changes WHERE position <= new.position - ${CHANGE_LOG_LENGTH};
    DELETE FROM vetocache_leases WHERE expires_at < now() - interval '1 minute';
    RETURN NULL;
  END $body$;
  CREATE TRIGGER trim_log AFTER INSERT ON vetocache_changes
    FOR EACH ROW WHEN (new.position % 100 = 0) EXECUTE FUNCTION vetocache_trim();
`;

// A query of the catalog, since to_regclass may answer from a cache that is older than the lock.
const EXISTS = "SELECT FROM pg_tables WHERE tablename = 'vetocache_format' AND schemaname = current_schema()";

// ALTER TABLE locks out every reader, even while it waits behind a backup, so it runs only if needed and gives up soon.
const ADD_COLUMNS = `DO $upgrade$ BEGIN
  IF (SELECT count(*) FROM pg_attribute WHERE attrelid = 'vetocache_entries'::regclass
      AND attname = ANY ('{${ADDED_COLUMNS}}')) < ${ADDED_COLUMNS.length} THEN
    SET LOCAL lock_timeout = '200ms';
    ALTER TABLE vetocache_entries ${ADDED_COLUMNS.map((column) => `ADD COLUMN IF NOT EXISTS ${column} text`)};
  END IF;
END $upgrade$`;

/** Creates the tables and columns unless they exist, and refuses those of another format. */
export async function prepareTables(pool: Pool): Promise<void> {
  await pool.query(`DO $setup$ BEGIN
    PERFORM pg_advisory_xact_lock(${LOCK_CLASS}, 0);
    IF NOT EXISTS (${EXISTS}) THEN ${SCHEMA} END IF;
  END $setup$`);
  const { rows } = await pool.query<{ version: number }>('SELECT version FROM vetocache_format');
  checkFormat(rows[0]?.version ?? 'none');
  await pool.query(ADD_COLUMNS);
}
