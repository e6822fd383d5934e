import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import Database from 'libsql';
import { describe, expect, it } from 'vitest';
import { openStore } from '../../src/stores/open-store.js';
import { temporaryFolder } from '../support/proxy.js';
import { entry, range, storeAt } from './support/entries.js';
import { onEach, postgres, redis, type Server } from './support/servers.js';

const failure = (location: string) =>
  openStore(location).then(
    () => expect.unreachable(),
    (error) => error,
  );

it.each([
  ['mysql://root:hunter2@127.0.0.1/db', /no mysql:\/\/ store/],
  ['redis://:hunter2#1@127.0.0.1', /percent-encode/],
  ['redis://127.0.0.1:1/hunter2@127.0.0.1', /percent-encode/],
  ['postgres://me:hunter2%@127.0.0.1/db', /percent-encode/],
  ['redis://:hunter2@127.0.0.1:1/cache', /database number/],
  ['redis://127.0.0.1:1?password=hunter2', /must have the form/],
  ['redis:hunter2@127.0.0.1', /not a valid URL/],
  ['localhost:6379', /not a valid URL/],
  ['host=127.0.0.1 password=hunter2', /not a valid URL/],
])('refuses %s without repeating it', async (location, message) => {
  const error = await failure(location);
  expect(error).toMatchObject({ code: 'INVALID_OPTIONS', message: expect.stringMatching(message) });
  expect(inspect(error)).not.toContain('hunter2');
});

describe('an SQLite file', () => {
  const sql = (text: string) => (path: string) =>
    void new Database(path).exec(`${text}; PRAGMA wal_checkpoint(TRUNCATE)`);
  const rewrite = (change: (bytes: Buffer) => Buffer | string) => (path: string) =>
    writeFileSync(path, change(readFileSync(path)));
  const digestOf = (path: string) => createHash('sha256').update(readFileSync(path)).digest('hex');

  it('is made for its owner alone, in a folder that need not exist', async () => {
    const folder = join(temporaryFolder(), 'new folder', 'ünï #1?');
    await (await storeAt(join(folder, 'cache.db'))).put([entry()]);
    expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  });

  it.each([
    ['of a newer format', sql('PRAGMA user_version = 2'), /format 2.*upgrade vetocache/],
    ['of another program', sql('PRAGMA application_id = 0'), /another program/],
    ['that is no database', rewrite(() => '{ "port": 8080 }\n'), /not a database.*move it away/],
    ['that is cut short', rewrite((bytes) => bytes.subarray(0, bytes.length / 2)), /malformed.*move it away/],
    ['with a hole in it', rewrite((bytes) => bytes.fill(0, bytes.length - 40_000, bytes.length - 20_000)), /malformed/],
  ])('%s is refused, and left as it was', async (_, damage, message) => {
    const [sound, damaged, path] = ['a.db', 'b.db', 'cache.db'].map((name) => join(temporaryFolder(), name));
    const store = await openStore(sound);
    await store.put(range(100).map(() => entry({ payload: JSON.stringify('x'.repeat(5000)), expiresAt: 1 })));
    await store.close();
    copyFileSync(sound, damaged);
    damage(damaged);
    copyFileSync(damaged, path);

    const error = await failure(path);
    expect(error).toMatchObject({ code: 'STORE_FORMAT', message: expect.stringMatching(message) });
    expect(error.message).toContain(path);
    expect(digestOf(path)).toBe(digestOf(damaged));
  });
});

onEach<Server>([redis, postgres], (server) => {
  it.each([':hunter2@', '@'])('says that the credentials %s are wrong, without repeating them', async (credentials) => {
    const error = await failure((await server().fresh()).replace(/:[^:/]+@/, credentials));
    expect(error).toMatchObject({
      code: 'STORE_UNAVAILABLE',
      message: expect.stringMatching(/cannot open.*(?:password|NOAUTH)/),
    });
    expect(inspect(error, { depth: null })).not.toContain('hunter2');
  });

  it('says that a database does not exist', async () => {
    const url = new URL(await server().fresh());
    url.pathname = '/99';
    expect((await failure(url.href)).message).toMatch(/out of range|does not exist/);
  });
});

onEach([redis], (server) => {
  it('refuses a newer format', async () => {
    const location = await server().fresh();
    await server().command('SET', `{${location.split('=')[1]}}:format`, 2);
    expect(await failure(location)).toMatchObject({ code: 'STORE_FORMAT', message: expect.stringMatching(/format 2/) });
  });
});

onEach([postgres], (server) => {
  it('refuses a newer format', async () => {
    const location = await server().fresh();
    await storeAt(location);
    await server().query('UPDATE vetocache_format SET version = 2', location);
    expect(await failure(location)).toMatchObject({ code: 'STORE_FORMAT', message: expect.stringMatching(/format 2/) });
  });
});
