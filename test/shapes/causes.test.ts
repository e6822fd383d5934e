import { expect, it } from 'vitest';
import { adminProxy, testCache } from '../audit/support.js';
import { chat, messages, responses } from '../support/apis.js';

const QUESTION = 'How long does a refund take?';
const FACTS = ['Refunds take a week.', 'Gift cards never expire.'];
const listed = (facts) => facts.map((fact, at) => `[${at + 1}] ${fact}`).join('\n');
const ORDERS = [FACTS, FACTS.toReversed()].map((facts) => [QUESTION, { system: listed(facts) }]);
const part = (text) => ({ type: 'text', text });
const after = (...history) => [QUESTION, { history }];
const stored = (input) => ['', { extra: { store: true, input } }];

it.each([
  ['opener', 'messages', /fixed welcome/, chat, [after('hi', 'Hello Ann!'), after('hi', 'Hello Bo!')]],
  ['opener', 'input', /another language/, responses, [after(), after('hola', '¡Hola!')]],
  ['opener', 'messages', /turns back/, chat, [after('Good morning', 'Hi!'), after()], {}, 'Good morning! A week.'],
  [
    'parts',
    'system',
    /several parts/,
    messages,
    [FACTS.join(' '), FACTS.map(part)].map((system) => [QUESTION, { system }]),
  ],
  ['passage_order', 'system', /`passages.pattern`/, chat, ORDERS],
  ['passage_order', 'system', /`passages.pattern`/, chat, ORDERS, { passages: { pattern: '^- .+' } }],
  ['cited_passages', 'system', /by position/, chat, ORDERS, { passages: { pattern: '^\\[.+' } }, 'A week [1].'],
  ['item_reference', 'input', /`store: false`/, responses, [stored([{ type: 'item_reference', id: 'msg_9' }])]],
  ['stored_response', 'store', /`rewordStoredResponses`/, responses, [QUESTION, QUESTION.toLowerCase()].map(stored)],
])('the report names %s in %s', async (cause, field, advice, api, requests, settings = {}, text = 'A week.') => {
  const proxy = await adminProxy(settings);
  proxy.upstream.respond = () => ({ text });
  for (const request of requests) await proxy.ask(api, ...request);
  const { scopeSplits } = await proxy.admin('report');
  expect(scopeSplits).toMatchObject([{ field, cause, misses: 1, advice: expect.stringMatching(advice) }]);
});

it('names nothing for shapes that share a scope, and no cause for other turns', async () => {
  const proxy = await adminProxy();
  await proxy.ask(chat, ...after('hi', 'Hello!'));
  await proxy.ask(chat, [part('Do gift cards expire?')]);
  expect((await proxy.admin('report')).scopeSplits).toEqual([]);
  await proxy.ask(chat, ...after('I paid by card', 'Noted.'));
  expect((await proxy.admin('report')).scopeSplits.map(({ field, cause }) => [field, cause])).toEqual([
    ['messages', undefined],
  ]);
});

it("names the order of a document's passages in the library's stats", async () => {
  const { ask, cache } = await testCache();
  const long = FACTS.map((fact) => `${fact} `.repeat(10));
  for (const facts of [long, long.toReversed()]) await ask(`${listed(facts)}\n\nQuestion: ${QUESTION}`);
  expect(cache.stats().scopeSplits).toMatchObject([{ field: 'document', cause: 'passage_order', repeats: 1 }]);
});
