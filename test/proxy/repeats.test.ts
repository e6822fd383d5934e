import { expect, it } from 'vitest';
import { chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';

const QUESTION = 'How do I make lentil soup?';

it.each([
  [{ key: 'sk-other' }, 'MISS cold'],
  [{ key: null }, 'BYPASS no_credential'],
  [{ path: `${chat.path}?api-version=2` }, 'MISS cold'],
  [{ headers: { 'openai-project': 'other' } }, 'MISS cold'],
  [{ headers: { 'x-region': 'eu' } }, 'MISS cold'],
  [{ headers: { 'x-user': 'bob' } }, 'MISS cold'],
  [{ headers: { 'x-cache-namespace': 'other' } }, 'MISS cold'],
  [{ headers: { 'cache-control': 'no-cache' } }, 'BYPASS no_cache'],
  [{ headers: { traceparent: '00-1' } }, 'HIT exact'],
])('the body of a much repeated request, sent with %j, is a %s', async (options, outcome) => {
  const proxy = await testProxy({ scopeHeaders: ['x-region'], endUser: { header: 'x-user' } });
  for (let sent = 0; sent < 4; sent++) await proxy.ask(chat, QUESTION);
  expect((await proxy.ask(chat, QUESTION, options)).outcome).toBe(outcome);
});
