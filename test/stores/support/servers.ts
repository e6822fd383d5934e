import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Redis } from 'ioredis';
import pg from 'pg';
import { beforeAll, describe } from 'vitest';
import { INDEXED } from './indexes.js';
import { end, eventually, findProgram, freePort, lacks, launch, scratchFolder } from './programs.js';

export const PASSWORD = 'p@ss/word-7Qx';
const SECRET = encodeURIComponent(PASSWORD);
const NOBODY = 65534;

const redisProgram = findProgram('valkey-server', 'redis-server');
const initdb = findProgram('initdb');
/** A Postgres that has pgvector, where `.ci/run` installs it. */
const pgvectorInitdb = [
  join(process.env.VETOCACHE_TEST_PGVECTOR ?? '/var/tmp/vetocache-pgvector', 'bin', 'initdb'),
].find(existsSync);
const pgbouncer = findProgram('pgbouncer');
export const lacksPgvector = () => lacks(pgvectorInitdb, 'PostgreSQL with pgvector');
export const lacksRedis = () => lacks(redisProgram, 'valkey-server or redis-server');
export const lacksPostgres = () => lacks(initdb, 'PostgreSQL');

export interface Backend {
  /** The location of a new, empty store. */
  fresh(): Promise<string>;
  stop(): Promise<void>;
}

export interface Server extends Backend {
  crash(): Promise<void>;
  restart(): Promise<void>;
  /** Returns the way to thaw it. */
  freeze(): Promise<() => void>;
}

let stores = 0;

function freezeAll(pids: number[]) {
  const signal = (name: NodeJS.Signals) => {
    for (const pid of pids) {
      try {
        process.kill(pid, name);
      } catch {
        // That connection has ended meanwhile.
      }
    }
  };
  signal('SIGSTOP');
  return () => signal('SIGCONT');
}

/** It keeps nothing on disk, so it restarts empty. */
export async function startRedis(...settings: string[]) {
  const [folder, port] = [scratchFolder(), await freePort()];
  const args = ['--port', `${port}`, '--bind', '127.0.0.1', '--dir', folder, '--save', '', '--requirepass', PASSWORD];
  const start = () => launch(redisProgram as string, [...args, ...settings], /Ready to accept/);
  let child = await start();
  return {
    port,
    fresh: async () => `redis://:${SECRET}@127.0.0.1:${port}?prefix=test${stores++}`,
    async command(name: string, ...values: (string | number)[]) {
      const client = new Redis({ host: '127.0.0.1', port, password: PASSWORD, retryStrategy: () => null });
      return client.call(name, ...values).finally(() => client.disconnect());
    },
    crash: () => end(child),
    async restart() {
      child = await start();
    },
    freeze: async () => freezeAll([child.pid as number]),
    async stop() {
      await end(child);
      rmSync(folder, { recursive: true });
    },
  };
}

/** Three primaries. Each fresh store has another prefix, and so may live on another node than the URL names. */
export async function startRedisCluster() {
  const nodes = [];
  for (const [first, last] of [
    [0, 5460],
    [5461, 10922],
    [10923, 16383],
  ] as const) {
    const bus = await freePort();
    const node = await startRedis('--cluster-enabled', 'yes', '--cluster-port', `${bus}`);
    await node.command('CLUSTER', 'ADDSLOTSRANGE', first, last);
    for (const other of nodes) await other.command('CLUSTER', 'MEET', '127.0.0.1', node.port, bus);
    nodes.push(node);
  }
  const all = [...nodes];
  for (const node of all) {
    await eventually(async () => {
      if (!String(await node.command('CLUSTER', 'INFO')).includes('cluster_state:ok')) throw new Error('no cluster');
    });
  }
  const each = async (action: 'crash' | 'restart' | 'stop') =>
    void (await Promise.all(all.map((node) => node[action]())));
  return {
    nodes: all,
    fresh: all[0].fresh,
    crash: () => each('crash'),
    restart: () => each('restart'),
    stop: () => each('stop'),
    async freeze() {
      const thaws = await Promise.all(all.map((node) => node.freeze()));
      return () => thaws.forEach((thaw) => void thaw());
    },
  };
}

/** Postgres and PgBouncer refuse to run as root. */
function accountIn(folder: string) {
  if (process.getuid?.() !== 0) return { cwd: folder };
  chownSync(folder, NOBODY, NOBODY);
  return { uid: NOBODY, gid: NOBODY, cwd: folder };
}

export async function startPostgres(installation = initdb, prefix = 'test') {
  const [folder, port] = [scratchFolder(), await freePort()];
  const programs = dirname(realpathSync(installation as string));
  const account = accountIn(folder);
  writeFileSync(join(folder, 'password'), PASSWORD, { mode: 0o644 });
  const setup = '-D data -U test --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync'.split(' ');
  execFileSync(join(programs, 'initdb'), setup, { ...account, stdio: 'pipe' });
  const args = ['-D', 'data', '-p', `${port}`, '-h', '127.0.0.1', '-k', '', '-F'];
  const start = () => launch(join(programs, 'postgres'), args, /ready to accept connections/, account);
  let child = await start();
  const urlOf = (database: string) => `postgres://test:${SECRET}@127.0.0.1:${port}/${database}`;
  async function query(sql: string, url = urlOf('postgres')) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }
  return {
    port,
    query,
    async fresh() {
      const name = `${prefix}${stores++}`;
      await query(`CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    crash: () => end(child, 'SIGQUIT'),
    async restart() {
      child = await start();
    },
    async freeze() {
      const sessions = await query("SELECT pid FROM pg_stat_activity WHERE application_name = 'vetocache'");
      return freezeAll([child.pid as number, ...sessions.map(({ pid }) => pid)]);
    },
    async stop() {
      await end(child, 'SIGQUIT');
      rmSync(folder, { recursive: true });
    },
  };
}

/** Its stores are opened with `index: 'store'`. */
export const startPgvector = () => startPostgres(pgvectorInitdb, INDEXED);

/** The same, through a pool in transaction mode that has fewer connections than its clients. */
export async function startPgBouncer(): Promise<Backend> {
  const [server, folder, port] = [await startPgvector(), scratchFolder(), await freePort()];
  const settings = `[databases]
* = host=127.0.0.1 port=${server.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
server_idle_timeout = 2
`;
  writeFileSync(join(folder, 'pgbouncer.ini'), settings, { mode: 0o644 });
  writeFileSync(join(folder, 'users'), `"test" "${PASSWORD}"\n`, { mode: 0o644 });
  const child = await launch(pgbouncer as string, ['pgbouncer.ini'], /process up/, accountIn(folder));
  return {
    fresh: async () => (await server.fresh()).replace(`:${server.port}/`, `:${port}/`),
    async stop() {
      await end(child);
      await server.stop();
      rmSync(folder, { recursive: true });
    },
  };
}

export async function startSqlite(): Promise<Backend> {
  const folder = scratchFolder();
  return {
    fresh: async () => join(folder, `test${stores++}.db`),
    stop: async () => rmSync(folder, { recursive: true }),
  };
}

export const memory = {
  name: 'memory',
  skip: () => false,
  start: async () => ({ fresh: async () => 'memory', stop: async () => {} }),
};
export const sqlite = { name: 'SQLite', skip: () => false, start: startSqlite };
export const redis = { name: 'Redis', skip: lacksRedis, start: () => startRedis() };
export const redisCluster = { name: 'Redis Cluster', skip: lacksRedis, start: startRedisCluster };
export const postgres = { name: 'Postgres', skip: lacksPostgres, start: () => startPostgres() };
export const pgvector = { name: 'Postgres with its index', skip: lacksPgvector, start: startPgvector };
export const pgBouncer = {
  name: 'Postgres with its index, through PgBouncer',
  skip: () => lacksPgvector() || lacks(pgbouncer, 'PgBouncer'),
  start: startPgBouncer,
};

interface Kind<Started> {
  name: string;
  skip(): boolean;
  start(): Promise<Started>;
}

/** Runs a suite on each kind of store, with its server up meanwhile. */
export function onEach<Started extends Backend>(kinds: Kind<Started>[], suite: (backend: () => Started) => void) {
  for (const kind of kinds) {
    describe.skipIf(kind.skip())(kind.name, () => {
      let started: Started;
      beforeAll(async () => {
        started = await kind.start();
        return () => started.stop();
      });
      suite(() => started);
    });
  }
}
