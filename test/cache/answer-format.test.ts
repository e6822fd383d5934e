import { describe, expect, it } from 'vitest';
import { outcome, testCache } from '../audit/support.js';
import { APIS, chat, messages, responses } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';

const QUESTION = 'What is the capital of Peru?';
const schema = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const FORMATS = new Map([
  [chat, { response_format: { type: 'json_schema', json_schema: { name: 'place', schema } } }],
  [responses, { text: { format: { type: 'json_schema', name: 'place', schema } } }],
  [messages, { output_config: { format: { type: 'json_schema', schema } } }],
]);

describe.each(APIS)('on $name', (api) => {
  it.each([false, true])('broken JSON is delivered and not stored (stream: %s)', async (stream) => {
    const proxy = await testProxy();
    const texts = ['Sure! {"city": ', '{"town":"Lima"}', '{"city":"Lima"}'];
    proxy.upstream.next(...texts.map((text) => ({ text })));
    const replies = [];
    for (const prompt of [QUESTION, QUESTION, QUESTION, QUESTION, 'what is the capital of Peru'])
      replies.push(await proxy.ask(api, prompt, { stream, extra: FORMATS.get(api) }));
    expect(replies.slice(0, 4).map(({ text }) => text)).toEqual([...texts, texts[2]]);
    expect(replies.map((reply) => reply.outcome)).toEqual([
      'MISS cold',
      'MISS cold',
      'MISS cold',
      'HIT exact',
      'MISS cold',
    ]);
  });

  it('a blank answer is not stored', async () => {
    const proxy = await testProxy();
    proxy.upstream.next({ text: ' \n\u200b' });
    const ask = async () => (await proxy.ask(api, QUESTION)).outcome;
    expect([await ask(), await ask(), await ask()]).toEqual(['MISS cold', 'MISS cold', 'HIT exact']);
  });
});

describe('in the library', () => {
  it.each([
    ['{"city": ', false],
    ['{"city": 5}', false],
    ['  ', false],
    [{ choices: [{ message: { content: 'Sure!' } }] }, false],
    ['{"city": "Lima"}', true],
    [{ parsed: 'by the caller' }, true],
  ])('%j is stored: %s', async (value, stored) => {
    const { cache } = await testCache();
    expect(await cache.set({ principal: 'acme', prompt: QUESTION, context: FORMATS.get(chat) }, value)).toBe(stored);
  });

  it('JSON mode takes an object, and no bare value', async () => {
    const { cache } = await testCache();
    const request = { principal: 'acme', prompt: QUESTION, context: { response_format: { type: 'json_object' } } };
    const stored = await Promise.all(['"Sorry"', 'null', '{}'].map((text) => cache.set(request, text)));
    expect(stored).toEqual([false, false, true]);
  });

  it('a pattern that never ends costs the entry, not the process', async () => {
    const { ask } = await testCache();
    const context = { response_format: { type: 'json_schema', schema: { type: 'string', pattern: '^(a+)+$' } } };
    const again = async (text) => outcome(await ask(QUESTION, JSON.stringify(text), { context }));
    expect([await again(`${'a'.repeat(80)}!`), await again('aa'), await again('aa')]).toEqual([
      'MISS cold',
      'MISS cold',
      'HIT exact',
    ]);
  });
});
