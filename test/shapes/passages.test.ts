import { describe, expect, it } from 'vitest';
import { createCache } from '../../src/index.js';
import { citesByPosition } from '../../src/text/citations.js';
import { outcome, testCache } from '../audit/support.js';
import { APIS, chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';

const FACTS = [
  'Refunds are paid to the original card within 2 days of the returned parcel reaching our warehouse.',
  'Standard delivery is free in the first month of a membership, and costs a flat fee after that month.',
  'Gift cards never expire, and can be spent in any of our shops as well as on the website or in the app.',
];
const ROTATED = [FACTS[2], FACTS[0], FACTS[1]];
const QUESTION = 'How long does a refund take?';
const ANSWER = 'A refund is paid within 2 days.';
const passages = { pattern: '^\\[\\d+\\] .+$' };

const listed = (facts) => facts.map((fact, at) => `[${at + 1}] ${fact}`).join('\n');
const promptOf = (facts, question = QUESTION) => `Context:\n${listed(facts)}\n\nQuestion: ${question}`;

async function second(first, next, { answer = ANSWER, options = { passages }, requests = [] } = {}) {
  const { ask } = await testCache(options);
  await ask(first, answer, requests[0]);
  return outcome(await ask(next, answer, requests[1]));
}

describe.each(APIS)('on $name', (api) => {
  it.each([
    ['beside the question', (facts, question) => [promptOf(facts, question)]],
    ['in the system prompt', (facts, question = QUESTION) => [question, { system: `Context:\n${listed(facts)}` }]],
  ])('passages %s match in another order, and others do not', async (_where, request) => {
    const proxy = await testProxy({ passages });
    proxy.upstream.respond = () => ({ text: ANSWER });
    const ask = async (...parts) => (await proxy.ask(api, ...request(...parts))).outcome;
    await ask(FACTS);
    expect(await ask(ROTATED)).toBe('HIT semantic');
    expect(await ask(FACTS.toReversed(), 'how long does a refund take')).toBe('HIT semantic');
    expect(await ask(ROTATED.with(1, FACTS[0].replace('2 days', '9 days')))).toBe('MISS cold');
    expect(await ask(ROTATED.slice(1))).toBe('MISS cold');
    expect(await ask([...ROTATED, FACTS[0]])).toBe('MISS cold');
  });

  it('an answer that cites by position serves its own order alone', async () => {
    const proxy = await testProxy({ passages });
    proxy.upstream.respond = () => ({ text: `${ANSWER} [1]` });
    for (const facts of [FACTS, ROTATED, FACTS.toReversed()])
      expect((await proxy.ask(api, promptOf(facts))).outcome).toBe('MISS cold');
    expect((await proxy.ask(api, promptOf(FACTS, 'how long does a refund take'))).outcome).toBe('HIT semantic');
  });
});

it.each([
  [
    'tags',
    '<doc [^]*?</doc>',
    (facts) => `${facts.map((f, at) => `<doc id="${at}">\n${f}\n</doc>`).join('\n')}\n\nQuestion: ${QUESTION}`,
  ],
  ['bullets after the question', '^- .+', (facts) => `${QUESTION}\n\n${facts.map((f) => `- ${f}`).join('\n')}`],
  ['a short prompt', passages.pattern, (facts) => promptOf(facts.map((fact) => `${fact.slice(0, 68)}.`))],
])('finds passages in %s', async (_what, pattern, write) => {
  expect(await second(write(FACTS), write(ROTATED), { options: { passages: { pattern } } })).toBe('HIT semantic');
});

it.each([
  ['a question cites by position', (facts) => promptOf(facts, 'What is the second passage about?')],
  ['the template ranks them', (facts) => `If they conflict, trust the first source.\n${promptOf(facts)}`],
  ['they are a text to work on', (facts) => `${listed(facts)}\n\nTranslate the text into French.`],
  ['a heading parts them', (facts) => promptOf(facts).replace('\n[2]', '\nOut of date:\n[2]')],
  ['their labels are years', (facts) => promptOf(facts).replace(/^\[(\d)\]/gm, '[202$1]')],
])('the order counts where %s', async (_what, write) => {
  expect(await second(write(FACTS), write(ROTATED))).toBe('MISS cold');
});

it('the order counts without the option, and where a system prompt ranks them', async () => {
  expect(await second(promptOf(FACTS), promptOf(ROTATED), { options: {} })).toBe('MISS cold');
  const requests = Array(2).fill({ system: 'The articles come most recent first.' });
  expect(await second(promptOf(FACTS), promptOf(ROTATED), { requests })).toBe('MISS cold');
});

it('the order counts for JSON, for a tool call, and after a turn that may have cited them', async () => {
  const proxy = await testProxy({ passages, tools: { open: 'read' } });
  for (const [reply, request] of [
    [{ text: '{"best":"top"}' }, (f) => [promptOf(f), { extra: { response_format: { type: 'json_object' } } }]],
    [{ toolCalls: [{ name: 'open', args: {} }] }, (f) => [promptOf(f), { tools: ['open'] }]],
    [{ text: ANSWER }, (f) => [QUESTION, { system: listed(f), history: ['Which one covers me?', 'See [1].'] }]],
  ]) {
    proxy.upstream.respond = () => reply;
    const outcomes = [];
    for (const facts of [FACTS, ROTATED, FACTS]) outcomes.push((await proxy.ask(chat, ...request(facts))).outcome);
    expect(outcomes).toEqual(['MISS cold', 'MISS cold', 'HIT exact']);
  }
});

it.each([
  'See [2].',
  'It is free [1, 3].',
  'It is free.[^2]',
  'It is free [doc2].',
  'It is free【2†source】.',
  'It is free (2).',
  'It is free.²',
  'The second passage says so.',
  'The 2nd source says so.',
  'The last two documents agree.',
  'The final retrieved snippet covers it.',
  'As passage two explains, it is free.',
  'Source #3 covers it.',
  'Document B covers it.',
  'The excerpt above covers it.',
  'Only the second one does.',
  'The first says yes, but the third says no.',
  'The latter is about gifts.',
  'Number 2 covers it.',
  '2',
  'B',
  '{"answer":"It is free","used":[true,false,false]}',
  'Refunds, delivery and gifts, in that order.',
  'Das steht im zweiten Abschnitt.',
  '见第二段。',
])('%j cites by position', (text) => expect(citesByPosition(text, FACTS)).toBe(true));

it.each([
  ANSWER,
  'Delivery is free in the first month.',
  'According to the context, gift cards never expire.',
  'First, send the parcel back. It costs $2.50, and takes 14 days.',
  'Do this:\n1. Send the parcel back.\n2. Wait for the refund.',
  'Yes.',
])('%j does not', (text) => expect(citesByPosition(text, FACTS)).toBe(false));

it.each([{}, { pattern: '' }, { pattern: '[' }, '^- .+'])('refuses the option %j', async (option) => {
  await expect(createCache({ passages: option })).rejects.toMatchObject({
    code: 'INVALID_OPTIONS',
    message: expect.stringContaining('passages'),
  });
});

it.each([
  [QUESTION, 'how long does a refund take', 'HIT semantic'],
  ['Fix the grammar of the text.', 'fix the grammar of the text', 'MISS cold'],
])('tags around undeclared passages set no task: %j, then %j, is a %s', async (first, next, expected) => {
  const docs = FACTS.map((fact, at) => `<doc id="${at}">\n${fact}\n</doc>`).join('\n');
  expect(await second(`${docs}\n\n${first}`, `${docs}\n\n${next}`, { options: {} })).toBe(expected);
});
