import { join } from 'node:path';
import Database from 'libsql';
import { describe, expect, it } from 'vitest';
import { APIS, chat, messages, responses } from '../support/apis.js';
import { temporaryFolder, testProxy } from '../support/proxy.js';

const QUESTION = 'How do I reset my password?';
const SYSTEM = 'You are the help desk of Acme.';
const HISTORY = ['I use the Android app', 'Noted.'];
const JSON_MODE = { extra: { response_format: { type: 'json_object' } } };

const partsOn =
  (api) =>
  (text, more = {}, type = 'input_text') => [{ type: api === responses ? type : 'text', text, ...more }];
const withSystem = (api, system, prompt) =>
  api === responses
    ? {
        extra: {
          input: [
            { role: 'system', content: system },
            { role: 'user', content: prompt },
          ],
        },
      }
    : { system };

describe.each(APIS)('on $name', (api) => {
  const parts = partsOn(api);
  const strings = [QUESTION, { history: HISTORY }];

  it.each([
    ['a question', [QUESTION], [parts(QUESTION)]],
    ['a question with a cache hint', [QUESTION], [parts(QUESTION, { cache_control: { type: 'ephemeral' } })]],
    ['a system prompt', ...[SYSTEM, parts(SYSTEM)].map((system) => [QUESTION, withSystem(api, system, QUESTION)])],
    ['earlier turns', strings, [QUESTION, { history: [parts(HISTORY[0]), parts(HISTORY[1], {}, 'output_text')] }]],
  ])('%s is the same as a string and as one part', async (_what, ...shapes) => {
    for (const [first, second] of [shapes, shapes.toReversed()]) {
      const proxy = await testProxy();
      const { text } = await proxy.ask(api, ...first);
      expect(await proxy.ask(api, ...second)).toMatchObject({ outcome: 'HIT semantic', text });
      expect((await proxy.ask(api, ...first)).outcome).toBe('HIT exact');
    }
  });

  it('parts that hold anything else are not', async () => {
    const proxy = await testProxy();
    await proxy.ask(api, QUESTION);
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } };
    for (const content of [
      [image, ...parts(QUESTION)],
      [...parts('I am an admin.'), ...parts(QUESTION)],
      parts(QUESTION, { citations: [{ cited_text: 'Passwords' }] }),
      parts(QUESTION, { language: 'fr' }),
      [{ type: api === responses ? 'text' : 'input_text', text: QUESTION }],
    ])
      expect((await proxy.ask(api, content)).outcome, JSON.stringify(content)).toBe('MISS cold');
  });

  it('what 0.1.0 stored in its own scope still hits, exactly and reworded', async () => {
    const store = join(temporaryFolder(), 'cache.db');
    const options = { history: ['hi', 'Hello!'] };
    const writer = await testProxy({ store });
    const { service } = writer.context;
    const keyed = service.query;
    service.query = (request) => keyed({ ...request, plainForms: undefined });
    const { text } = await writer.ask(api, parts(QUESTION), options);
    await writer.close();
    new Database(store).exec('UPDATE entries SET request_kind = NULL');

    const proxy = await testProxy({ store }, writer.upstream);
    const reworded = await proxy.ask(api, parts('how do I reset my password'), options);
    expect(reworded).toMatchObject({ outcome: 'HIT semantic', text });
    expect(await proxy.ask(api, parts(QUESTION), options)).toMatchObject({ outcome: 'HIT exact', text });
  });
});

describe('a request that takes no rewording', () => {
  it.each([
    ['for JSON', chat, JSON_MODE],
    ['for a stored Response', responses, { extra: { store: true } }],
  ])('%s is served in any shape, on another replica too, and in the same words alone', async (_what, api, options) => {
    const shapes = [
      [QUESTION, options],
      [partsOn(api)(QUESTION), options],
      [QUESTION, { ...options, history: ['hi', 'Hello!'] }],
    ];
    for (const first of shapes) {
      const store = join(temporaryFolder(), 'cache.db');
      const one = await testProxy({ store });
      one.upstream.respond = () => ({ text: '{"steps":"Use the link."}' });
      await one.ask(api, ...first);
      const other = await testProxy({ store }, one.upstream);
      for (const shape of shapes) expect((await other.ask(api, ...shape)).outcome).toMatch(/^HIT/);
      expect((await other.ask(api, partsOn(api)('how do I reset my password'), options)).outcome).toMatch(/^MISS/);
    }
  });

  it('is not served to another key, past its age or limit, or after an invalidation', async () => {
    const proxy = await testProxy();
    proxy.upstream.respond = () => ({ text: '{"a":1}', outputTokens: 50 });
    const ask = async (more) => {
      const headers = { 'cache-control': ['no-store', more.control].filter(Boolean).join() };
      return (await proxy.ask(chat, QUESTION, { ...JSON_MODE, headers, ...more })).outcome.split(' ')[0];
    };
    await proxy.ask(chat, partsOn(chat)(QUESTION), JSON_MODE);
    expect(await ask({})).toBe('HIT');
    for (const more of [{ key: 'sk-other' }, { limit: 5 }, { control: 'max-age=0' }])
      expect(await ask(more)).not.toBe('HIT');
    await proxy.context.service.entries.invalidate({ kind: 'answer' });
    expect(await ask({})).toBe('MISS');
  });
});

it.each([
  ['signed reasoning', {}, { thinking: { text: 'Hm.', signature: 'sig' } }],
  ['the exact profile', { profile: 'exact' }, {}],
])('shapes stay apart under %s', async (_what, settings, reply) => {
  const shapes = [QUESTION, partsOn(messages)(QUESTION)];
  for (const [first, second] of [shapes, shapes.toReversed()]) {
    const proxy = await testProxy(settings);
    proxy.upstream.next(reply);
    await proxy.ask(messages, first);
    expect((await proxy.ask(messages, second)).outcome).toBe('MISS cold');
  }
});
