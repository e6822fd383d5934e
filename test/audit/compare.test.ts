import { describe, expect, it } from 'vitest';
import { compareAnswers } from '../../src/audit/compare.js';
import { cacheOptions } from '../../src/core/options.js';
import { readReply } from '../../src/core/reply-text.js';
import { Gate } from '../../src/gate/gate.js';

const gate = new Gate(cacheOptions.parse({}));

async function agreementOf(cached, fresh, { chunked = false, questions = ['Well?', 'Well?'] } = {}) {
  const [a, b] = [cached, fresh].map((value, at) => ({
    question: questions[at],
    answer: readReply(JSON.stringify(value), undefined, chunked),
  }));
  return (await compareAnswers(gate, a, b, async () => {})).agreement;
}

describe('prose', () => {
  it.each([
    ['same', 'The train leaves from platform 4.', 'Sure! The train leaves from platform four.'],
    ['same', 'Open Settings and choose Backup.', '1. Open **Settings**.\n2. Choose **Backup**.'],
    ['different', 'The train leaves from platform 4.', 'The train leaves from platform 9.'],
    ['different', 'The meeting is in Lisbon.', 'The meeting is in Madrid.'],
    ['different', 'The ferry runs in winter.', 'The ferry does not run in winter.'],
    ['different', 'Yes, bring your passport.', 'No, leave it at home.'],
    ['different', 'Simmer the soup gently.', 'Tides follow the moon.'],
    ['unsure', 'The trail is 8 km long.', 'The trail is 5 miles long.'],
    ['unsure', 'It takes about 20 minutes.', 'It takes about 25 minutes.'],
    ['unsure', 'Take the blue line. The fare is 3 euros.', 'Take the blue line. The fare is 9 euros.'],
    ['unsure', 'Die Fähre fährt auch im Winter.', 'Im Winter verkehrt das Schiff ebenfalls.'],
  ])('%s: %j and %j', async (agreement, cached, fresh) => {
    expect(await agreementOf(cached, fresh)).toBe(agreement);
  });

  it('never vouches for a part that it has not read', async () => {
    const opening = 'The garden needs water and light. '.repeat(200);
    expect(await agreementOf(`${opening}Prune it.`, `${opening}Do not prune it.`)).toBe('unsure');
  });

  it('sees when each answer takes up its own, different question', async () => {
    const answers = [
      'Lyon has lovely old streets and good food.',
      'Visitors praise the food of Turin and its arcades.',
    ];
    expect(await agreementOf(...answers, { questions: ['Is Lyon nice?', 'Is Turin nice?'] })).toBe('different');
  });
});

describe('data', () => {
  it.each([
    ['same', { a: 1, b: [1, 2] }, { b: [1, 2], a: 1 }],
    ['same', '```json\n{"a": 1.0}\n```', '{"a":1}'],
    ['different', { a: 1, b: [1, 2] }, { a: 1, b: [2, 1] }],
    ['different', { note: 'Fine.' }, { note: 'fine' }],
    ['different', '{"id":12345678901234567891}', '{"id":12345678901234567892}'],
    ['different', 41, 42],
  ])('%s: %j and %j', async (agreement, cached, fresh) => {
    expect(await agreementOf(cached, fresh)).toBe(agreement);
  });

  const call = (id, name, args) => ({ id, type: 'function', function: { name, arguments: args } });
  const calling = (...calls) => ({ choices: [{ message: { content: null, tool_calls: calls } }] });

  it('compares tool calls by name and arguments, whatever their ids and order', async () => {
    const cached = calling(call('1', 'get', '{"a":1,"b":2}'), call('2', 'put', '{}'));
    expect(await agreementOf(cached, calling(call('3', 'put', '{}'), call('4', 'get', '{"b":2, "a":1}')))).toBe('same');
    expect(await agreementOf(cached, calling(call('3', 'put', '{}')))).toBe('different');
    expect(await agreementOf(cached, 'I would rather not.')).toBe('different');
  });
});

describe("an SDK's own values", () => {
  it.each([
    ['Chat', (id, text) => ({ id, choices: [{ message: { role: 'assistant', content: text } }] })],
    [
      'Messages',
      (id, text) => ({
        id,
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: id },
          { type: 'text', text },
        ],
      }),
    ],
    [
      'Responses',
      (id, text) => ({
        id,
        object: 'response',
        output: [{ type: 'message', content: [{ type: 'output_text', text }] }],
      }),
    ],
    ['a result with usage', (id, text) => ({ id, text, usage: {} })],
    ['a decision to answer', (_id, output) => ({ calls: [], output })],
    ['a Chat stream', (id, text) => [...text].map((content) => ({ id, choices: [{ delta: { content } }] }))],
    ['a Messages stream', (id, text) => [{ message: { id } }, ...[...text].map((part) => ({ delta: { text: part } }))]],
  ])('%s is compared by what it says', async (_name, make) => {
    const against = (text) => agreementOf(make('one', 'It costs 4 euros.'), make('two', text), { chunked: true });
    expect([await against('It costs four euros.'), await against('It costs 5 euros.')]).toEqual(['same', 'different']);
  });
});
