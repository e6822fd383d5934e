import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { GuardedStore } from '../../src/stores/guarded-store.js';
import { PAGE_LENGTH } from '../../src/stores/store.js';
import { toLine } from '../../src/transfer/entry-lines.js';
import { importLines } from '../../src/transfer/import.js';
import { cacheAt, collect, entry, question, range, reworded, storeAt } from '../stores/support/entries.js';
import { type Backend, onEach, postgres, redis, sqlite } from '../stores/support/servers.js';
import { temporaryFolder } from '../support/proxy.js';
import { vetocache } from './support.js';

const newFile = () => join(temporaryFolder(), 'cache.db');
const importInto = (store, input) => vetocache(['import', '-', '--store', store], { input });
const sorted = (text) => text.split('\n').sort();

onEach<Backend>([sqlite, redis, postgres], (backend) => {
  it('takes every entry whole, once, and gives the same lines back', async () => {
    const source = newFile();
    const cache = await cacheAt(source);
    await cache.set({ ...question(1), user: 'ann', tags: ['maths'] }, { text: 'two\u2028🇵🇪' });
    await cache.feedback((await cache.lookup({ ...reworded(1), user: 'ann' })).id, 'wrong');
    await cache.close();
    const odd = entry({ users: null, usage: null, vector: null, embedderId: null, text: 'a\0b\n' });
    await (await storeAt(source)).put([odd, entry({ expiresAt: 1 }), ...range(2 * PAGE_LENGTH).map(() => entry())]);
    const exported = await vetocache(['export', '--store', source]);
    // The feedback and the report's saved figures are two of them.
    expect(exported.stderr).toBe('Exported 1,004 entries.\n');

    const location = await backend().fresh();
    expect((await importInto(location, exported.stdout)).stdout).toContain('Imported 1,004 entries');
    const target = await storeAt(location);
    const before = await target.lastChange();
    expect((await importInto(location, exported.stdout)).stdout).toContain('Imported 0 entries (already there: 1,004');
    expect(await target.lastChange()).toEqual(before);
    expect(await target.get([odd.id])).toEqual([odd]);
    expect(sorted((await vetocache(['export', '--store', location])).stdout)).toEqual(sorted(exported.stdout));

    const moved = await cacheAt(location);
    expect((await moved.lookup({ ...question(1), user: 'ann' })).value).toEqual({ text: 'two\u2028🇵🇪' });
    expect((await moved.lookup({ ...reworded(1), user: 'ann' })).reason).toBe('reported_wrong');
    expect(await moved.invalidate({ user: 'ann', tag: 'maths' })).toBe(1);
  });

  it('keeps the later of two answers to one request, wherever it comes from', async () => {
    const location = await backend().fresh();
    const store = await storeAt(location);
    const version = (exactKey, createdAt) => entry({ exactKey, createdAt, payload: `"${exactKey}${createdAt}"` });
    await store.put([version('a', 2), version('b', 2)]);
    await importInto(location, [version('a', 1), version('b', 4), version('b', 3)].map(toLine).join(''));
    const held = await store.get(await collect(store.find({})));
    expect(held.map(({ payload }) => payload).sort()).toEqual(['"a2"', '"b4"']);
  });
});

it('names each bad line, and imports the others', async () => {
  const good = toLine(entry());
  const lines = [
    good.slice(0, 40),
    '{"prompt":"Why?"}',
    good.replace('"format":1', '"format":2'),
    toLine(entry({ payload: '{' })),
    good,
  ];
  const { code, stdout, stderr } = await importInto(newFile(), lines.map((line) => line.trim()).join('\r\n'));
  expect([code, stdout]).toEqual([1, 'Imported 1 entry (already there: 0; expired: 0).\n']);
  expect(stderr).toMatch(
    /line 1: expected one JSON.*line 2: not a line of an export.*line 3: format.*line 4: payload/s,
  );
});

it('names a line that is not UTF-8, as when a file is cut within a character, and imports the others', async () => {
  const line = () => Buffer.from(toLine(entry({ text: 'Perú \uFFFD' })));
  const cut = line().subarray(0, line().indexOf('ú') + 1);
  const [path, location] = [join(temporaryFolder(), 'cache.jsonl'), newFile()];
  writeFileSync(path, Buffer.concat([Buffer.from('\uFEFF'), line(), cut, Buffer.from('\n'), line(), cut]));
  const store = await storeAt(location);
  const { faults } = await importLines(new GuardedStore(store, 60_000, () => {}), path);
  expect(faults.under('')).toMatch(/line 2: not UTF-8.*line 4: not UTF-8/s);
  expect((await store.get(await collect(store.find({})))).map(({ text }) => text)).toEqual(
    Array(2).fill('Perú \uFFFD'),
  );
});

it('refuses a store that does not exist, or would not last', async () => {
  const missing = newFile();
  expect((await vetocache(['export', '--store', missing])).stderr).toContain('there is no store at');
  expect(existsSync(missing)).toBe(false);
  expect(await importInto('memory', '')).toMatchObject({ code: 1, stderr: expect.stringContaining('one process') });
});
