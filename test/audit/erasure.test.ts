import { join } from 'node:path';
import Database from 'libsql';
import { expect, it, vi } from 'vitest';
import { serviceOf } from '../../src/library/service-of.js';
import { GuardedStore } from '../../src/stores/guarded-store.js';
import { SqliteStore } from '../../src/stores/sqlite-store.js';
import { exportLines } from '../../src/transfer/export.js';
import { storeAt } from '../stores/support/entries.js';
import { chat } from '../support/apis.js';
import { temporaryFolder } from '../support/proxy.js';
import { adminProxy, askUnsure, storedText, testCache } from './support.js';

const PATIENCE = { timeout: 30_000, interval: 100 };
const file = () => join(temporaryFolder(), 'cache.db');
const entriesOf = ({ cache }) => serviceOf.get(cache).entries;
const savedRows = (replica) => entriesOf(replica).count({ namespace: 'vetocache:reviews' });

/** Erases a user through another replica, and trims the change log before any third has read the notice. */
async function eraseUnheard(store, user) {
  const unheard = vi.spyOn(SqliteStore.prototype, 'announce').mockResolvedValue();
  const { cache } = await testCache({ store });
  await cache.invalidate({ user });
  unheard.mockRestore();
  await cache.close();
  const database = new Database(store);
  database.exec('DELETE FROM changes');
  database.close();
}

it('forgets an erased user on a replica that fell behind the change log, and keeps the other rows to review', async () => {
  const options = { store: file(), mode: 'shadow' };
  const earlier = await testCache(options);
  const left = await askUnsure(earlier, 'modem', { user: 'bob' });
  await earlier.cache.report();
  await earlier.cache.close();

  const behind = await testCache(options);
  const erased = await askUnsure(behind, 'password', { user: 'ann' });
  const kept = await askUnsure(behind, 'watch', { user: 'bob' });
  await expect.poll(() => savedRows(behind), PATIENCE).toBe(3);
  await eraseUnheard(options.store, 'ann');
  await entriesOf(behind).beginWrite();

  expect(JSON.stringify(await behind.cache.decisions())).not.toContain('password');
  await expect(behind.cache.feedback(erased.id, 'wrong')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  const waiting = await behind.cache.decisions({ show: 'unsure', order: 'oldest' });
  expect(waiting.map(({ id }) => id)).toEqual([left.id, kept.id]);
  expect(await storedText(behind.cache)).not.toContain('password');
  expect(await savedRows(behind)).toBe(2);
});

it("exports none of the log that a replica has left in the store for another's dashboard", async () => {
  const location = file();
  const replica = await testCache({ store: location });
  await replica.ask('What is the weather in Lima today?', () => ' ', { shouldStore: () => false });
  const store = await storeAt(location);
  const question = { about: 'decisions', filter: { show: 'all', limit: 9, order: 'newest' } };
  await store.announce(JSON.stringify({ peer: 'gone', says: 'ask', topic: 'log', question }));
  await expect.poll(() => storedText(replica.cache), PATIENCE).toContain('Lima');
  for await (const lines of exportLines(new GuardedStore(store, PATIENCE.timeout, () => {})))
    expect(lines.join()).not.toContain('Lima');
});

it('logs no text of a no-store request that hits', async () => {
  const { ask, admin } = await adminProxy();
  await ask(chat, 'What is the capital of Peru?');
  await ask(chat, 'What is the capital of Peru?', { headers: { 'cache-control': 'no-store' } });
  const [hit] = (await admin('decisions')).decisions;
  expect(hit.reason).toBe('exact');
  expect(JSON.stringify(hit)).not.toContain('Peru');
});
