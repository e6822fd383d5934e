// fixtures/format-1.db was written by release 0.1.0. Every later release must serve from it: never write it anew.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { temporaryFolder } from '../support/proxy.js';
import { cacheAt } from './support/entries.js';

const REQUEST = { principal: 'acme', namespace: 'docs', context: { model: 'small' } };
const PROMPT = 'What is the capital of Peru?';

function copyOfFixture() {
  const path = join(temporaryFolder(), 'cache.db');
  copyFileSync(join(import.meta.dirname, 'fixtures', 'format-1.db'), path);
  return path;
}

it("serves and invalidates the library's entries", async () => {
  const cache = await cacheAt(copyOfFixture());
  const value = { city: 'Lima', note: 'Perú 🇵🇪' };
  expect(await cache.lookup({ ...REQUEST, prompt: PROMPT })).toMatchObject({ reason: 'exact', value });
  expect(await cache.lookup({ ...REQUEST, prompt: PROMPT.toLowerCase() })).toMatchObject({ reason: 'semantic', value });
  expect((await cache.lookup({ ...REQUEST, principal: 'globex', prompt: PROMPT })).status).toBe('MISS');
  expect(await cache.invalidate({ principal: 'acme', tag: 'geography' })).toBe(1);
  expect(cache.notices).toEqual([]);
});
