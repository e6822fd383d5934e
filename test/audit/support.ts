import { onTestFinished } from 'vitest';
import { createCache } from '../../src/index.js';
import { serviceOf } from '../../src/library/service-of.js';
import { storeOptions } from '../stores/support/indexes.js';
import { testProxy } from '../support/proxy.js';

export const TOKEN = 'a-token-for-the-tests';

export async function testCache(options = {}) {
  const notices = [];
  const cache = await createCache({
    embedder: 'hashed',
    onNotice: (notice) => notices.push(notice),
    ...(await storeOptions(options)),
  });
  onTestFinished(() => cache.close());
  const ask = (prompt, answer = 'An answer.', request = {}) =>
    cache.wrap({ principal: 'acme', prompt, ...request }, typeof answer === 'function' ? answer : () => answer);
  return { cache, ask, notices };
}

export const outcome = ({ status, reason }) => `${status} ${reason}`;

/** Asks a question and then a rewording, in a scope of their own. The model's second answer differs if `wrong`. */
export async function askPair(ask, serial, wrong, request = {}) {
  const scoped = { context: { serial }, ...request };
  await ask('What is the code of the door?', 'The code is 1111.', scoped);
  return ask("what's the code of the door", wrong ? 'The code is 2222.' : 'The code is 1111.', scoped);
}

export const [FIRST, SECOND] = [
  'Open the settings page and follow the reset link.',
  'Support can open the settings for you, by phone or by mail.',
];

/** A would-be hit whose two answers the comparison cannot decide. */
export async function askUnsure({ ask, cache }, thing, caller = {}) {
  const request = { ...caller, context: { thing } };
  await ask(`How do I reset my ${thing}?`, FIRST, request);
  // Waits until shadow mode has stored it.
  await cache.report();
  return ask(`how do I reset my ${thing}?`, SECOND, request);
}

export async function storedText(cache) {
  const texts = [];
  for await (const page of serviceOf.get(cache).entries.find({})) texts.push(JSON.stringify(page));
  return texts.join();
}

export function adminOf(url) {
  const request = (path, body) =>
    fetch(`${url}/admin/${path}`, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  return { request, admin: async (path, body) => (await request(path, body)).json() };
}

export async function adminProxy(options = {}, sharedUpstream = undefined) {
  const proxy = await testProxy({ adminToken: TOKEN, ...options }, sharedUpstream);
  return { ...proxy, ...adminOf(proxy.url) };
}
