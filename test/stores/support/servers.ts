import { execFileSync } from 'node:child_process';
import { chownSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Redis } from 'ioredis';
import pg from 'pg';
import { beforeAll, describe } from 'vitest';
import { end, eventually, findProgram, freePort, lacks, launch, scratchFolder } from './programs.js';

export const PASSWORD = 'p@ss/word-7Qx';
const SECRET = encodeURIComponent(PASSWORD);
const NOBODY = 65534;

const redisProgram = findProgram('valkey-server', 'redis-server');
const initdb = findProgram('initdb');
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

export async function startPostgres() {
  const [folder, port] = [scratchFolder(), await freePort()];
  const programs = dirname(realpathSync(initdb as string));
  // Postgres refuses to run as root.
  const account = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY, cwd: folder } : { cwd: folder };
  if ('uid' in account) chownSync(folder, NOBODY, NOBODY);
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
    query,
    async fresh() {
      const name = `test${stores++}`;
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
export const postgres = { name: 'Postgres', skip: lacksPostgres, start: startPostgres };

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
