// A rolling upgrade: processes of release 0.1.0 and of this one use one store at the same time.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { entry, range, storeAt } from './support/entries.js';
import { openAsFirstRelease } from './support/first-release.js';
import { type Backend, onEach, postgres, redis, sqlite } from './support/servers.js';

const SET_KIND = `
  const [module, location, id] = process.argv.slice(1);
  const store = await (await import(module)).openStore(location);
  await store.setRequestKind(id, 'verbatim');
  await store.close();`;

onEach<Backend>([sqlite, redis, postgres], (backend) => {
  async function oldStore() {
    const location = await backend().fresh();
    const old = await openAsFirstRelease(location);
    onTestFinished(() => old.close());
    return { location, old };
  }

  it('reads old entries as unclassified, and keeps their kind once it is set', async () => {
    const [{ location, old }, stored] = [await oldStore(), entry({ users: null })];
    await old.put([stored]);
    const store = await storeAt(location);
    expect(await store.get([stored.id])).toEqual([stored]);
    expect(await store.heads([stored.id])).toMatchObject([{ principal: 'acme' }]);
    await store.setRequestKind(stored.id, 'stable');
    expect(await (await storeAt(location)).get([stored.id])).toEqual([{ ...stored, requestKind: 'stable' }]);
  });

  it('does not take an answer of the old release for the classified one that it replaced', async () => {
    const { location, old } = await oldStore();
    const store = await storeAt(location);
    await store.put([entry({ exactKey: 'same', requestKind: 'stable' })]);
    const replacement = entry({ exactKey: 'same', users: null });
    await old.put([replacement]);
    expect(await store.get([replacement.id])).toEqual([replacement]);
  });

  it('is upgraded by several processes at once', async () => {
    const [{ location, old }, entries] = [await oldStore(), range(4).map(() => entry())];
    await old.put(entries);
    const args = ['--input-type=module', '-e', SET_KIND, packagePath('dist', 'stores', 'open-store.js'), location];
    await Promise.all(entries.map(({ id }) => promisify(execFile)(process.execPath, [...args, id])));
    const found = await (await storeAt(location)).get(entries.map(({ id }) => id));
    expect(found.map(({ requestKind }) => requestKind)).toEqual(entries.map(() => 'verbatim'));
  });
});
