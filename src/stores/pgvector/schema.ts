// The index lies beside the entries, whose table it leaves as it is. Triggers list every entry, whoever writes it. They
// use nothing of pgvector's, so a process with its index in memory, of any release, can go on writing.
import pg from 'pg';
import { VetocacheError } from '../../core/errors.js';
import { LOCK_CLASS } from '../postgres-format.js';

/** The first with iterative scans. */
const LEAST_VERSION = [0, 8];

export const RECORDS_INDEX = { name: 'vetocache_records', on: "vetocache_entries (id) WHERE kind = 'feedback'" };

export const TAKE_WRITERS_TURN = `SELECT pg_advisory_xact_lock(${LOCK_CLASS}, hashtext(current_schema()))`;

/** Lists the rows of `entries`. A principal's embeddings are evicted apart, and feedback is never evicted. */
export const listingsOf = (entries: string, usedAt: string, waiting = 'TRUE'): string => `
  INSERT INTO vetocache_listings (id, share, scope, found_by, embedder_id, waiting, created_at, used_at)
  SELECT id, encode(sha256(convert_to((kind = 'embedding') || principal, 'UTF8')), 'base64'), scope,
    CASE WHEN exact_only = 0 THEN 'vector' WHEN kind IN ('answer', 'decision') THEN 'scope' ELSE 'key' END,
    CASE WHEN vector IS NULL THEN '' ELSE coalesce(embedder_id, '') END,
    ${waiting} AND exact_only = 0 AND vector IS NOT NULL AND embedder_id IS NOT NULL, created_at, ${usedAt}
  FROM ${entries} WHERE kind <> 'feedback' ON CONFLICT DO NOTHING`;

// A plan that was made while a table was small is kept, so it must not be a sequential scan.
const TRIGGER = 'RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off';
const LISTED = 'id, embedder_id, vector';

const SCHEMA = `
  -- By their full names, since another store may lie further along the search path.
  EXECUTE format('DROP FUNCTION IF EXISTS %1$I.vetocache_list, %1$I.vetocache_count CASCADE;
    DROP TABLE IF EXISTS %1$I.vetocache_vectors, %1$I.vetocache_listings, %1$I.vetocache_shares, %1$I.vetocache_index',
    current_schema());

  -- One row. The entries that were there before the triggers are listed in the order of their ids, until it is null.
  CREATE TABLE vetocache_index (entries bigint NOT NULL, listed_up_to text COLLATE "C");
  INSERT INTO vetocache_index VALUES (0, '');
  CREATE TABLE vetocache_shares (share text COLLATE "C" PRIMARY KEY, entries bigint NOT NULL, changed_at timestamptz);
  CREATE INDEX ON vetocache_shares (entries DESC, changed_at);
  CREATE TABLE vetocache_listings (
    id text COLLATE "C" PRIMARY KEY,
    share text COLLATE "C" NOT NULL,
    scope text COLLATE "C" NOT NULL,
    found_by text NOT NULL,
    embedder_id text COLLATE "C" NOT NULL, -- Empty if it has no vector.
    waiting boolean NOT NULL, -- Its vector has yet to be copied to vetocache_vectors.
    created_at double precision NOT NULL,
    used_at timestamptz NOT NULL
  );
  CREATE INDEX ON vetocache_listings (share, used_at, created_at);
  CREATE INDEX ON vetocache_listings (scope, created_at) WHERE found_by = 'scope';
  CREATE INDEX ON vetocache_listings (embedder_id, scope, created_at) WHERE found_by = 'vector';
  CREATE INDEX ON vetocache_listings (scope) WHERE waiting;
  CREATE TABLE vetocache_vectors (
    id text COLLATE "C" PRIMARY KEY REFERENCES vetocache_listings ON DELETE CASCADE,
    space text COLLATE "C" NOT NULL,
    expires_at double precision NOT NULL,
    embedding halfvec NOT NULL
  );
  ALTER TABLE vetocache_vectors ALTER embedding SET STORAGE MAIN;
  CREATE INDEX ON vetocache_vectors (space);

  -- It runs with the owner's rights, so an account that could write entries before still can. That needs a fixed path.
  PERFORM set_config('search_path', format('%I, pg_temp', current_schema()), TRUE);
  CREATE FUNCTION vetocache_list() ${TRIGGER} SECURITY DEFINER AS $body$ BEGIN
    IF TG_OP = 'TRUNCATE' THEN
      TRUNCATE vetocache_vectors, vetocache_listings, vetocache_shares;
      UPDATE vetocache_index SET entries = 0;
    ELSIF TG_OP = 'DELETE' THEN
      DELETE FROM vetocache_listings WHERE id = ANY (ARRAY(SELECT id FROM old_rows));
    ELSE
      IF TG_OP = 'UPDATE' THEN
        DELETE FROM vetocache_listings WHERE id = ANY (ARRAY(
          SELECT id FROM (SELECT ${LISTED} FROM old_rows EXCEPT SELECT ${LISTED} FROM new_rows) changed));
      END IF;
      ${listingsOf('new_rows', 'clock_timestamp()')};
    END IF;
    RETURN NULL;
  END $body$;
  REVOKE EXECUTE ON FUNCTION vetocache_list FROM PUBLIC;
  CREATE TRIGGER list_inserted AFTER INSERT ON vetocache_entries REFERENCING NEW TABLE new_rows
    EXECUTE FUNCTION vetocache_list();
  CREATE TRIGGER list_updated AFTER UPDATE ON vetocache_entries REFERENCING OLD TABLE old_rows NEW TABLE new_rows
    EXECUTE FUNCTION vetocache_list();
  CREATE TRIGGER list_deleted AFTER DELETE ON vetocache_entries REFERENCING OLD TABLE old_rows
    EXECUTE FUNCTION vetocache_list();
  CREATE TRIGGER list_truncated AFTER TRUNCATE ON vetocache_entries EXECUTE FUNCTION vetocache_list();

  -- It runs in the writers' turn, so nothing contends for these rows.
  CREATE FUNCTION vetocache_count() ${TRIGGER} AS $body$
  DECLARE sign integer := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
  BEGIN
    IF NOT EXISTS (SELECT FROM changed) THEN RETURN NULL; END IF;
    UPDATE vetocache_index SET entries = entries + sign * (SELECT count(*) FROM changed);
    INSERT INTO vetocache_shares AS held SELECT share, sign * count(*), clock_timestamp() FROM changed GROUP BY share
      ON CONFLICT (share) DO UPDATE SET entries = held.entries + excluded.entries, changed_at = excluded.changed_at;
    DELETE FROM vetocache_shares WHERE entries <= 0;
    RETURN NULL;
  END $body$;
  CREATE TRIGGER count_inserted AFTER INSERT ON vetocache_listings REFERENCING NEW TABLE changed
    EXECUTE FUNCTION vetocache_count();
  CREATE TRIGGER count_deleted AFTER DELETE ON vetocache_listings REFERENCING OLD TABLE changed
    EXECUTE FUNCTION vetocache_count();

  IF NOT EXISTS (SELECT FROM vetocache_entries) THEN
    UPDATE vetocache_index SET listed_up_to = NULL;
    CREATE INDEX IF NOT EXISTS ${RECORDS_INDEX.name} ON ${RECORDS_INDEX.on};
  END IF;
`;

// Whatever is missing, all is made again: it is derived data. Waiting for a lock would hold up every writer behind it.
const SET_UP = `DO $setup$ BEGIN
  PERFORM pg_advisory_xact_lock(${LOCK_CLASS}, 0);
  IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'vetocache_entries'::regclass AND tgname = 'list_inserted')
    OR (SELECT count(*) FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
      WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
        AND (relname, attname) IN (('vetocache_index', 'entries'), ('vetocache_shares', 'share'),
          ('vetocache_listings', 'id'), ('vetocache_vectors', 'embedding'))) < 4
  THEN
    SET LOCAL lock_timeout = '500ms';
    LOCK vetocache_entries IN SHARE ROW EXCLUSIVE MODE;
    ${SCHEMA}
  END IF;
END $setup$`;

const EXTENSION = `SELECT installed_version AS version, to_regtype('halfvec') IS NOT NULL AS visible
  FROM pg_available_extensions WHERE name = 'vector'`;
const CREATE_EXTENSION = `SELECT pg_advisory_xact_lock(${LOCK_CLASS}, 0); CREATE EXTENSION IF NOT EXISTS vector`;
const NOT_ALLOWED = '42501';

function refuse(remedy: string): never {
  const need = `index "store" needs pgvector ${LEAST_VERSION.join('.')} or later`;
  throw new VetocacheError('INVALID_OPTIONS', `${need}; ${remedy}, or use index "memory"`);
}

async function requireExtension(pool: pg.Pool): Promise<void> {
  const [found] = (await pool.query<{ version: string | null; visible: boolean }>(EXTENSION)).rows;
  if (!found) refuse('install it on the database server');
  if (found.version === null) {
    await pool.query(CREATE_EXTENSION).catch((error) => {
      if (!(error instanceof pg.DatabaseError) || error.code !== NOT_ALLOWED) throw error;
      refuse('have an administrator run CREATE EXTENSION vector in this database');
    });
    return requireExtension(pool);
  }
  if (found.version.localeCompare(LEAST_VERSION.join('.'), 'en', { numeric: true }) < 0)
    refuse(`install a release later than ${found.version} and run ALTER EXTENSION vector UPDATE`);
  if (!found.visible) refuse("add the extension's schema to the account's search_path");
}

/** Creates the extension and the index's tables unless they exist. Throws `INVALID_OPTIONS` if it cannot have pgvector. */
export async function prepareIndex(pool: pg.Pool): Promise<void> {
  await requireExtension(pool);
  await pool.query(SET_UP);
}
