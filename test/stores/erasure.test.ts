import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { temporaryFolder } from '../support/proxy.js';
import { entry, storeAt } from './support/entries.js';

it('leaves deleted text in no file of an SQLite store that stays open', async () => {
  const folder = temporaryFolder();
  const store = await storeAt(join(folder, 'cache.db'));
  const [gone, kept] = [entry({ text: 'to be erased' }), entry({ text: 'to be kept' })];
  await store.put([gone, kept]);
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  await store.delete([gone.id]);
  vi.runOnlyPendingTimers();
  const bytes = Buffer.concat(readdirSync(folder).map((name) => readFileSync(join(folder, name))));
  expect([bytes.includes(gone.text), bytes.includes(kept.text)]).toEqual([false, true]);
});
