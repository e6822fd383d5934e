import { join } from 'node:path';
import Database from 'libsql';
import { expect, it } from 'vitest';
import { chat } from '../support/apis.js';
import { temporaryFolder, testProxy } from '../support/proxy.js';

const QUESTION = 'How do I reset my password?';
const JSON_MODE = { extra: { response_format: { type: 'json_object' } } };

/** A store with one answer as release 0.1.0 would have left it: whatever it says, and without its request's kind. */
async function oldStore({ prompt = QUESTION, answer = 'Press the button.', options = {}, settings = {} }) {
  const store = join(temporaryFolder(), 'cache.db');
  const writer = await testProxy({ store, ...settings });
  const { service } = writer.context;
  const keyed = service.query.bind(service);
  service.query = (request) => Object.assign(keyed({ ...request, format: undefined }), { kind: 'stable' });
  writer.upstream.next({ text: 'PLACEHOLDER' });
  await writer.ask(chat, prompt, options);
  await writer.close();
  const database = new Database(store);
  database
    .prepare("UPDATE entries SET request_kind = NULL, payload = replace(payload, 'PLACEHOLDER', ?)")
    .run([answer]);
  const kinds = () =>
    database
      .prepare("SELECT request_kind AS kind FROM entries WHERE entries.kind = 'answer'")
      .all()
      .map(({ kind }) => kind);
  return { proxy: await testProxy({ store, ...settings }, writer.upstream), kinds };
}

it.each([QUESTION, 'how do I reset my password'])('still hits for %j, and is judged once', async (asked) => {
  const { proxy, kinds } = await oldStore({});
  expect(await proxy.ask(chat, asked)).toMatchObject({
    outcome: expect.stringMatching(/^HIT/),
    text: 'Press the button.',
  });
  await expect.poll(kinds).toEqual(['stable']);
});

it('does not serve a password, and deletes it', async () => {
  const prompt = 'Generate a strong random password';
  const { proxy, kinds } = await oldStore({ prompt });
  expect((await proxy.ask(chat, prompt)).outcome).toBe('BYPASS variety');
  await expect.poll(kinds).toEqual([]);
});

it.each([
  ['what decays', { prompt: 'What is the status of flight 1234?' }, 'BYPASS volatile'],
  ['broken JSON', { answer: 'Sure! {', options: JSON_MODE }, 'MISS cold'],
  ['white space', { answer: '  ' }, 'MISS cold'],
  ['whole JSON', { answer: '{}', options: JSON_MODE }, 'HIT exact'],
])('judges %s', async (_what, stored, expected) => {
  const { proxy } = await oldStore(stored);
  expect((await proxy.ask(chat, stored.prompt ?? QUESTION, stored.options)).outcome).toBe(expected);
});

it('keeps an answer that addresses somebody for that person', async () => {
  const as = (name) => ({ system: `You help with passwords. User: ${name}.` });
  const settings = { variables: { name: 'User: (\\w+)' } };
  const { proxy } = await oldStore({ answer: 'Hi Bob! Press it.', options: as('Robert'), settings });
  expect((await proxy.ask(chat, QUESTION, as('Robert'))).outcome).toBe('HIT exact');
  expect((await proxy.ask(chat, QUESTION, as('Tom'))).outcome).toBe('MISS cold');
});
