import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const NOBODY = 65534;

/** Starts a Postgres from the programs in `bin`, which ends with this process, and gives its URL. */
export function startServer(bin: string, port: number, gigabytes: number): string {
  const folder = mkdtempSync(join(tmpdir(), 'vetocache-bench-'));
  // Postgres refuses to run as root.
  const account = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (account) chownSync(folder, NOBODY, NOBODY);
  const run = (program: string, ...args: string[]): void =>
    void execFileSync(join(bin, program), ['-D', 'data', ...args], { ...account, cwd: folder, stdio: 'pipe' });
  const settings = [
    `shared_buffers=${gigabytes}GB`,
    `maintenance_work_mem=${gigabytes}GB`,
    'dynamic_shared_memory_type=sysv',
    'max_wal_size=16GB',
    'wal_level=minimal',
    'max_wal_senders=0',
    'fsync=off',
  ].map((setting) => `-c ${setting}`);
  run('initdb', ...'-U bench -A trust -E UTF8 --no-locale --no-sync'.split(' '));
  run('pg_ctl', '-l', 'log', '-o', `-h 127.0.0.1 -p ${port} -k '' ${settings.join(' ')}`, 'start');
  process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143));
  process.on('exit', () => {
    run('pg_ctl', '-m', 'immediate', 'stop');
    rmSync(folder, { recursive: true });
  });
  return `postgres://bench@127.0.0.1:${port}/postgres`;
}
