// Keys are part of the stored format: if one of these changes, users' entries stop being found.
import { expect, it } from 'vitest';
import { Query } from '../../src/cache/query.js';
import { PROTOCOLS } from '../../src/protocols/index.js';
import { queriesFor } from '../../src/proxy/cacheable.js';
import { proxyOptions } from '../../src/proxy/options.js';
import { APIS } from '../support/apis.js';

const settings = proxyOptions.parse({});
const context = { settings, service: { query: (request) => new Query(request, settings) } };

function keysOf(api) {
  const options = { system: 'Be brief.', history: ['Hello', 'Hi.'], user: 'ann', tools: ['find'] };
  const body = JSON.parse(JSON.stringify(api.body('How do I make lentil soup?', options)));
  const { request, endUser } = PROTOCOLS[api.name].read(body, settings);
  const exchange = { keyedHeaders: api.auth('sk-test'), target: api.path };
  const [query] = queriesFor(
    context,
    exchange,
    { url: 'https://example.com/v1' },
    { model: body.model, endUser, asked: [request] },
  );
  return [query.request.principal, query.ownScope, query.exactKey].join(' ');
}

it('keys a request on each API as key version 1 does', () => {
  expect(APIS.map(keysOf)).toMatchInlineSnapshot(`
    [
      "key-f3abf2a6cc4f00987743db5f544ba345 QthxCPGVlBKMpkCM7597xR0fWNenTw8NUyf80jLQwKc hYL2uE1-jbR4zoDuHwBycs6HebTo89mRmZ6px6Ymek8",
      "key-f3abf2a6cc4f00987743db5f544ba345 scYQG_EabrtJhcMVboRKiSygxu7jkD6mppaaN9h04Zw GkrLc-k0B7NSYkEuSb6p_QOjC6AoIM4qh-BtkVV95Rg",
      "key-f3abf2a6cc4f00987743db5f544ba345 MiZqTw8UyEqnCwFQTiA10hVF9baVuHcF_XvDzFizlQc jyiO7fpe2gm3bjsOtTfsMUFp38eYbvPusRlr8J5MrB0",
    ]
  `);
});
