import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { expect, it } from 'vitest';
import { chat, messages } from '../support/apis.js';
import { mockUpstream, temporaryFolder, testProxy } from '../support/proxy.js';
import { vetocache } from './support.js';

const [QUESTION, ANSWER] = ['What is the capital of Peru?', 'Lima; on the "coast".\nPerú'];
const SYSTEM = 'You are a helpful assistant.';
const CSV = `\uFEFFOur FAQ;\r\nQuestion;Answer\r\n${QUESTION};"${ANSWER.replaceAll('"', '""')}"\r\n;\r\n`;
const jsonLines = (...rows) => rows.map((row) => JSON.stringify(row)).join('\n');

async function setUp(options = {}) {
  const [folder, upstream] = [temporaryFolder(), await mockUpstream()];
  const urls = { upstream: `${upstream.url}/v1`, anthropicUpstream: upstream.url };
  const config = { store: join(folder, 'cache.db'), embedder: 'hashed', ...urls, ...options };
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  return {
    serve: () => testProxy(config, upstream),
    warm(content, flags = [], env = { VETOCACHE_KEY: 'sk-test' }) {
      writeFileSync(join(folder, 'rows'), content);
      return vetocache(['warm', join(folder, 'rows'), '--config', join(folder, 'config.json'), ...flags], { env });
    },
  };
}

it("serves a spreadsheet's FAQ to the official clients, on every API, whole and streamed", async () => {
  const { warm, serve } = await setUp();
  const flags = {
    chat: ['--body', '{"temperature":0}'],
    responses: ['--body', '{"store":false}'],
    messages: ['--header', 'Anthropic-Version: 2026-10-21'],
  };
  for (const [api, own] of Object.entries(flags)) {
    const { stdout } = await warm(CSV, ['--api', api, '--model', 'small', '--system', SYSTEM, ...own]);
    expect(stdout).toContain('Stored 1 answer from 1 row.');
  }
  const proxy = await serve();
  const openai = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'sk-test' });
  const anthropic = new Anthropic({ baseURL: proxy.url, apiKey: 'sk-test' });
  for (const content of [QUESTION, 'what is the capital of Peru']) {
    const turns = [{ role: 'user' as const, content }];
    const completion = {
      model: 'small',
      temperature: 0,
      max_tokens: 20,
      messages: [{ role: 'system' as const, content: SYSTEM }, ...turns],
    };
    const response = { model: 'small', store: false, instructions: SYSTEM, input: content };
    const message = { model: 'small', max_tokens: 20, system: SYSTEM, messages: turns };
    expect([
      (await openai.chat.completions.create(completion)).choices[0].message.content,
      await openai.chat.completions.stream(completion).finalContent(),
      (await openai.responses.create(response)).output_text,
      (await openai.responses.stream(response).finalResponse()).output[0].content[0].text,
      (await anthropic.messages.create(message)).content[0].text,
      await anthropic.messages.stream(message).finalText(),
    ]).toEqual(Array(6).fill(ANSWER));
  }
  expect(await proxy.metric('vetocache_upstream_calls_total')).toBe(0);
  expect(
    (await proxy.ask(chat, QUESTION, { key: 'sk-other', system: SYSTEM, extra: { model: 'small', temperature: 0 } }))
      .outcome,
  ).toBe('MISS cold');
});

it('keeps the tenants and users of a log apart, and names the rows that it leaves out', async () => {
  const { warm, serve } = await setUp({ tenantHeader: 'X-Tenant', volatilePatterns: ['weather'] });
  const proxy = await serve();
  const as = (tenant, user) => ({ user, headers: { 'x-tenant': tenant } });
  const { json: response } = await proxy.ask(messages, QUESTION, as('initech', 'ann'));
  const request = chat.body(QUESTION, {});
  const { code, stdout } = await warm(
    jsonLines(
      { tenant: 'acme', user: 'ann', request, answer: 'old' },
      { tenant: 'acme', user: 'ann', request: { ...request, stream: true }, answer: 'new' },
      {
        tenant: 'globex',
        headers: messages.auth('sk-test'),
        request: messages.body(QUESTION, { user: 'bob' }),
        response,
      },
      { tenant: 'acme', model: 'gpt-test', prompt: 'How is the weather?', answer: 'Fine' },
      { tenant: 'acme', request: { ...request, web_search_options: {} }, answer: 'Lima' },
    ),
  );
  expect(code).toBe(0);
  expect(stdout).toMatch(/Stored 2 answers from 5 rows.*1 row gave way.*line 4: volatile.*line 5: hosted_tool/s);
  expect(await proxy.ask(chat, QUESTION, as('acme', 'ann'))).toMatchObject({ text: 'new' });
  expect((await proxy.ask(messages, QUESTION, as('globex', 'bob'))).outcome).toBe('HIT exact');
  for (const other of [as('acme', 'bob'), as('globex', 'ann')])
    expect((await proxy.ask(chat, QUESTION, other)).outcome).toBe('MISS cold');
});

it('stores nothing from a file with a bad row, and says what each lacks', async () => {
  const { warm, serve } = await setUp({ principal: 'local' });
  const good = { model: 'gpt-test', question: QUESTION, answer: ANSWER };
  const rows = [
    good,
    { ...good, answer: undefined },
    { ...good, model: undefined },
    { ...good, tenant: 'acme' },
    { ...good, api: 'responses' },
    { ...good, api: 'messages' },
    { ...good, question: ' ' },
  ];
  const { code, stderr } = await warm(jsonLines(...rows));
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /line 2: .*answer.*line 3: .*--model.*line 4: .*tenantHeader.*line 5: .*"store":false.*line 6: .*anthropic-version.*line 7: question: blank/s,
  );
  expect((await serve()).context.service.entries.size).toBe(0);
  const keyless = await (await setUp()).warm(jsonLines(good), [], {});
  expect(keyless.stderr).toContain('VETOCACHE_KEY');
});
