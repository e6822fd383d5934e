import { describe, expect, it } from 'vitest';
import { agentOn, reading } from './clerk.js';
import { call, testAgent, testCache } from './support.js';

const asking = (request) => ['find', 'show', 'get'].map((verb) => `${verb} ${request}`);

describe.each([
  ['books by Tolkien', 'books about Tolkien', 'J.R.R. Tolkien'],
  ['books by Tolkien', 'books on Tolkien', 'J.R.R. Tolkien'],
  ['payments to Acme Corp', 'payments by Acme Corp', 'acme-corp'],
  ['payments to Acme Corp', "Acme Corp's payments", 'acme-corp'],
  ['Tolkien books', 'books about Tolkien', 'J.R.R. Tolkien'],
  ['emails to the Acme account manager', 'emails about the Acme account manager', 'u7'],
  ['Acme emails to the boss', 'Acme emails about the boss', 'u7'],
  ['the packages that lodash requires', 'the packages that require lodash', 'lodash'],
  ['the packages required by lodash', 'the packages that require lodash', 'lodash'],
  ['the packages that lodash depends on', 'the packages that depend on lodash', 'lodash'],
  ['the modules that import numpy', 'the modules that numpy imports', 'numpy'],
  ['who Alice manages', 'who manages Alice', 'u7'],
  ['who Alice manages', 'who Alice is managed by', 'Alice'],
  ['who reports to Alice', 'who Alice reports to', 'Alice'],
  ['who user 17 follows', 'who follows user 17', 'u_17'],
  ['who Dave shouts at', 'who shouts at Dave', 'Dave'],
  ['who Dave works for', 'who Dave works with', 'Dave'],
  ['short link aBcdEf', 'short link abcdef', 'aBcdEf'],
  ['the file Makefile', 'the file makefile', './Makefile'],
  ['log lines with error', 'log lines with Error', 'error'],
])('%j and %j', (stored, other, value) => {
  it('share no decision', async () => {
    const agent = await testAgent();
    await agent.teach(asking(stored), call('find', { value }));
    expect(await agent.outcome(`find ${other}`)).toMatch(/^MISS/);
    expect(await agent.outcome(`Please fetch ${stored}`)).toBe('HIT semantic');
  });

  it('share no trajectory', async () => {
    const { ask } = agentOn(await testCache());
    await ask(`find ${stored}`, reading(value));
    expect((await ask(`Please find ${stored}`, reading(value))).outcome).toBe('L1');
    expect((await ask(`find ${other}`, reading('other'))).outcome).toBe('miss');
  });
});

it.each([
  ['Who does Bob manage?', 'Who manages Alice?', 'Who does Alice manage?'],
  ['Find the staff of Bob', 'Find the staff with Alice', 'Find the staff of Alice'],
])('takes %j as no template for %j', async (template, other, same) => {
  const agent = await testAgent();
  await agent.teach("List Alice's team", call('find', { manager: 'Alice' }));
  await agent.teach(template, call('find', { manager: 'Bob' }));
  expect(await agent.outcome(other)).toMatch(/^MISS/);
  expect(await agent.outcome(same)).toBe('HIT semantic');
});

it('lets case differ once the model has been seen to change it', async () => {
  const agent = await testAgent();
  await agent.teach('What is the price of NVDA?', call('find', { ticker: 'NVDA' }));
  expect(await agent.outcome("what's the price of nvda")).toBe('MISS consensus:unsupported_argument');
  await agent.teach('what is the price of nvda', call('find', { ticker: 'NVDA' }));
  expect(await agent.outcome("what's the price of nvda")).toBe('HIT semantic');
});

it('lets the case of a known name differ', async () => {
  const agent = await testAgent();
  await agent.teach('What is the weather in Paris?', call('find', { city: 'Paris' }));
  expect(await agent.outcome("what's the weather in paris")).toBe('HIT semantic');
});

it('keeps the speaker on one side of a verb', async () => {
  const agent = await testAgent();
  await agent.teach(asking('who I manage'), call('find', { manager: 'me' }), { system: 'Call the user me.' });
  expect(await agent.outcome('find who manages me', { system: 'Call the user me.' })).toBe('MISS veto:order');
  expect(await agent.outcome('fetch who I manage', { system: 'Call the user me.' })).toBe('HIT semantic');
});
