import { clock } from '../../core/clock.js';
import type { Database } from './database.js';
import { RECORDS_INDEX } from './schema.js';
import { GRAPH_PREFIX, graphOf, holdsAtLeast, indexNamed, isBuilt, LARGE_SPACE, type Space } from './spaces.js';

const REVIEW_EVERY_MS = 60_000;
/** Well under `LARGE_SPACE`, so that a space near that size does not gain and lose its graph by turns. */
const SMALL_AGAIN = LARGE_SPACE / 5;

const LACKING_GRAPHS = `SELECT name FROM unnest($1::text[]) name
  WHERE CASE WHEN ${isBuilt(`'${GRAPH_PREFIX}' || name`)} THEN FALSE ELSE ${holdsAtLeast('name', LARGE_SPACE)} END`;
const NEEDLESS_GRAPHS = `SELECT relname AS name FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
  WHERE indrelid = 'vetocache_vectors'::regclass AND starts_with(relname, '${GRAPH_PREFIX}')
    AND NOT ${holdsAtLeast(`substr(relname::text, ${GRAPH_PREFIX.length + 1})`, SMALL_AGAIN)}`;
// The server goes on with a build whose process has ended.
const STATE = `SELECT ${isBuilt('$1')} AS built, EXISTS (SELECT FROM pg_stat_progress_create_index
  WHERE datname = current_database() AND relid IN ('vetocache_vectors'::regclass, 'vetocache_entries'::regclass)) AS busy`;

/** Builds and drops the Postgres indexes that depend on the data, one at a time and without stopping writes. */
export class Builder {
  readonly #database: Database;
  readonly #wanted = new Map<string, Space>();
  #reviewAt = 0;
  #running = false;
  #failure: unknown;

  constructor(database: Database) {
    this.#database = database;
  }

  want(space: Space): void {
    this.#wanted.set(space.name, space);
  }

  /** Notes which of the spaces have become large. */
  async consider(spaces: ReadonlyMap<string, Space>): Promise<void> {
    const lacking = await this.#database.query<{ name: string }>(LACKING_GRAPHS, [[...spaces.keys()]]);
    for (const { name } of lacking) this.want(spaces.get(name) as Space);
  }

  /** Starts on what is due, without waiting for it. Throws the failure of earlier work. */
  resume(): void {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
    if (this.#running || (this.#wanted.size === 0 && clock.now() < this.#reviewAt)) return;
    this.#running = true;
    void this.#run()
      .catch((error) => {
        this.#failure = error;
      })
      .finally(() => {
        this.#running = false;
      });
  }

  async #run(): Promise<void> {
    if (clock.now() >= this.#reviewAt) {
      this.#reviewAt = clock.now() + REVIEW_EVERY_MS;
      await this.#build(RECORDS_INDEX);
      for (const { name } of await this.#database.query<{ name: string }>(NEEDLESS_GRAPHS))
        await this.#database.inTurn('building', () => this.#drop(name));
    }
    for (const space of this.#wanted.values()) if (await this.#build(graphOf(space))) this.#wanted.delete(space.name);
  }

  /** Says whether the index is there now. */
  async #build({ name, on }: { name: string; on: string }): Promise<boolean> {
    const state = async (): Promise<{ built: boolean; busy: boolean } | undefined> =>
      (await this.#database.query<{ built: boolean; busy: boolean }>(STATE, [name]))[0];
    if ((await state())?.built) return true;
    const done = await this.#database.inTurn('building', async () => {
      const { built, busy } = (await state()) ?? {};
      if (built || busy) return built;
      // A build that was cut short leaves an invalid index.
      await this.#drop(name);
      await this.#database.slowly(`CREATE INDEX CONCURRENTLY ${name} ON ${on}`);
      return true;
    });
    return done === true;
  }

  async #drop(name: string): Promise<void> {
    if ((await this.#database.query(indexNamed('$1'), [name])).length === 0) return;
    await this.#database.slowly(`DROP INDEX CONCURRENTLY IF EXISTS ${name}`);
  }
}
