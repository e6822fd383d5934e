import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as openai3 from '@ai-sdk/openai';
import * as ai6 from 'ai';
import * as ai7 from 'ai-7';
import * as openai4 from 'ai-sdk-openai-4';
import { describe, expect, it } from 'vitest';
import { responses } from '../support/apis.js';
import { spawnProxy, temporaryFolder, testProxy } from '../support/proxy.js';

const FIRST = 'What is the capital of France?';
const NEXT = 'Why did the city become the capital of the country?';

const streamed =
  ({ streamText }) =>
  async (options) => {
    const result = streamText(options);
    return { text: await result.text, response: await result.response };
  };

describe.each([
  ['generateText of version 6', openai3, ai6.generateText],
  ['streamText of version 6', openai3, streamed(ai6)],
  ['generateText of version 7', openai4, ai7.generateText],
  ['streamText of version 7', openai4, streamed(ai7)],
])('%s, with the default model', (_name, { createOpenAI }, call) => {
  /** Each turn goes to the next of `proxies`. */
  async function converse(proxies, turns) {
    const [messages, outcomes] = [[], []];
    for (const [at, content] of turns.entries()) {
      const model = createOpenAI({ baseURL: `${proxies[at % proxies.length].url}/v1`, apiKey: 'sk-test' })(
        'gpt-4o-mini',
      );
      messages.push({ role: 'user', content });
      const { response } = await call({ model, messages, maxRetries: 0 });
      messages.push(...response.messages);
      outcomes.push(response.headers['x-cache']);
    }
    return outcomes;
  }

  it('hits on later turns, across replicas, and sends upstream the reference', async () => {
    const store = join(temporaryFolder(), 'cache.db');
    const one = await testProxy({ store });
    const other = await testProxy({ store }, one.upstream);
    const turns = [FIRST, NEXT, 'How did the city get its name in the first place?'];
    expect(await converse([one, other], turns)).toEqual(['MISS', 'MISS', 'MISS']);
    expect(one.upstream.calls[1].body.input[1]).toEqual({ type: 'item_reference', id: 'msg_1' });
    expect(await converse([other, one], turns)).toEqual(['HIT', 'HIT', 'HIT']);
    expect(await converse([one], ['What is the capital of Italy?', NEXT])).toEqual(['MISS', 'MISS']);
    expect(one.context.service.entries.size).toBe(5);
  });

  it('sees through a reference to a greeting, and not to one that says more', async () => {
    const proxy = await testProxy();
    const replies = { hi: 'Hello! How can I help?', 'Good morning!': 'Good morning!', hello: 'Hello, Ann!' };
    proxy.upstream.respond = ({ prompt }) => ({ text: replies[prompt] ?? 'Paris.' });
    expect(await converse([proxy], ['hi', FIRST])).toEqual(['MISS', 'MISS']);
    expect(await converse([proxy], ['Good morning!', FIRST])).toEqual(['MISS', 'HIT']);
    expect(await converse([proxy], ['hello', FIRST])).toEqual(['MISS', 'MISS']);
  });
});

const STORED = { extra: { store: true } };

async function follow(proxy, id, options = {}) {
  const input = [
    { role: 'user', content: FIRST },
    { type: 'item_reference', id },
    { role: 'user', content: NEXT },
  ];
  return (await proxy.ask(responses, '', { extra: { store: true, input }, ...options })).outcome;
}

it('resolves no item that this principal was not sent, or whose entry has gone', async () => {
  const proxy = await testProxy();
  await proxy.ask(responses, FIRST, STORED);
  expect([await follow(proxy, 'msg_1'), await follow(proxy, 'msg_1')]).toEqual(['MISS cold', 'HIT exact']);
  for (const id of ['msg_999', 17, undefined]) expect(await follow(proxy, id)).toBe('BYPASS server_state');
  expect(await follow(proxy, 'msg_1', { key: 'sk-other' })).toBe('BYPASS server_state');
  await fetch(`${proxy.url}/v1/responses/resp_1`, { method: 'DELETE', headers: responses.auth('sk-test') });
  expect(await follow(proxy, 'msg_1')).toBe('BYPASS server_state');
});

it.each([
  ['the caller kept out of the cache', { ...STORED, headers: { 'cache-control': 'no-store' } }],
  ['the provider does not hold', {}],
])('resolves no item that %s', async (_what, options) => {
  const proxy = await testProxy();
  await proxy.ask(responses, FIRST, options);
  expect(await follow(proxy, 'msg_1')).toBe('BYPASS server_state');
});

it('goes by what the item says, and not by its id', async () => {
  const proxy = await testProxy();
  const outcomes = [];
  for (const [at, text] of ['Paris.', 'Paris.', 'Lyon.'].entries()) {
    proxy.upstream.next({ text });
    const { json } = await proxy.ask(responses, FIRST, { ...STORED, system: `Version ${at}` });
    outcomes.push(await follow(proxy, json.output[0].id));
  }
  expect(outcomes).toEqual(['MISS cold', 'HIT exact', 'MISS cold']);
});

it('learns the items of an entry that was stored without them, when it hits', async () => {
  const proxy = await testProxy();
  const { seenItems } = proxy.context;
  seenItems.note = async () => {};
  await proxy.ask(responses, FIRST, STORED);
  delete seenItems.note;
  expect(await follow(proxy, 'msg_1')).toBe('BYPASS server_state');
  await proxy.ask(responses, FIRST, STORED);
  expect(await follow(proxy, 'msg_1')).toBe('MISS cold');
});

it('works across workers, as `passages` does from a configuration file', async () => {
  const config = join(temporaryFolder(), 'config.json');
  writeFileSync(config, JSON.stringify({ passages: { pattern: '^- .+' } }));
  const proxy = await spawnProxy(['--workers', '2', '--config', config]);
  const headers = { connection: 'close' };
  await proxy.ask(responses, FIRST, { ...STORED, headers });
  const outcomes = [];
  for (let turn = 0; turn < 4; turn++) outcomes.push(await follow(proxy, 'msg_1', { headers }));
  expect(outcomes).toEqual(['MISS cold', 'HIT exact', 'HIT exact', 'HIT exact']);

  proxy.upstream.respond = () => ({ text: 'It is Paris.' });
  await proxy.ask(responses, FIRST, { system: '- Paris is in France.\n- Rome is in Italy.' });
  const ask = () => proxy.ask(responses, FIRST, { system: '- Rome is in Italy.\n- Paris is in France.' });
  expect((await ask()).outcome).toBe('HIT semantic');
});

it("resolves an item for its own tenant, and for no other of the key's", async () => {
  const proxy = await testProxy({ tenantHeader: 'X-Tenant' });
  const as = (tenant) => ({ headers: { 'x-tenant': tenant } });
  const { id } = (await proxy.ask(responses, FIRST, { ...STORED, ...as('acme') })).json.output[0];
  expect(await follow(proxy, id, as('acme'))).toBe('MISS cold');
  expect(await follow(proxy, id, as('globex'))).toBe('BYPASS server_state');
});
