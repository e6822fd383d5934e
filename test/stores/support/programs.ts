import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { vi } from 'vitest';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';

/** The first of the programs that is installed. Debian keeps Postgres's off the PATH, and PgBouncer off a user's. */
export function findProgram(...names: string[]) {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    ...versions.map((v) => join(DEBIAN_POSTGRES, v, 'bin')),
    '/usr/sbin',
  ];
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** Says whether the tests that need `what` must be skipped. With VETOCACHE_TEST_NO_SKIP=1 they fail instead. */
export function lacks(program: string | undefined, what: string) {
  if (program) return false;
  if (process.env.VETOCACHE_TEST_NO_SKIP === '1') throw new Error(`${what} is not installed, and no test may skip`);
  process.stderr.write(`SKIPPED: the tests that need ${what}, which is not installed\n`);
  return true;
}

export const scratchFolder = () => mkdtempSync(join(tmpdir(), 'vetocache-test-'));

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** Below the range that outgoing connections draw from, so that none takes it while its server restarts. */
export async function freePort(): Promise<number> {
  const port = randomInt(15_000, 32_000);
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return freePort();
  }
  await once(server.close(), 'close');
  return port;
}

/** Resolves once the program has printed `ready`. */
export function launch(program: string, args: string[], ready: RegExp, options: SpawnOptions = {}) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  return new Promise<ChildProcess>((resolve, reject) => {
    const read = (chunk: Buffer) => {
      output = output.slice(-4000) + chunk;
      if (ready.test(output)) resolve(child);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    child.on('error', reject).on('close', () => reject(new Error(`${program} ended:\n${output}`)));
  });
}

export async function end(child: ChildProcess, signal: NodeJS.Signals = 'SIGKILL') {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const exited = once(child, 'exit');
  child.kill(signal);
  await exited;
}
