import { describe, expect, it } from 'vitest';
import { isOnlyGreeting } from '../../src/text/greetings.js';
import { standsAlone } from '../../src/text/opener.js';
import { APIS, chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';

const QUESTION = 'How do I reset my password?';
const HI = ['hi', 'Hello! How can I help you today?'];
const MORNING = ['Good morning!', 'Good morning! What can I do for you?'];

describe.each(APIS)('an opener on $name', (api) => {
  it.each([
    [[], HI],
    [HI, []],
    [HI, MORNING],
    [[...HI, 'How are you?', "I'm doing well, thanks! How can I help?"], MORNING],
  ])('does not part %j from %j', async (first, second) => {
    const proxy = await testProxy();
    const { text } = await proxy.ask(api, QUESTION, { history: first, system: 'Be brief.' });
    for (const asked of [QUESTION, 'how do I reset my password'])
      expect(await proxy.ask(api, asked, { history: second, system: 'Be brief.' })).toMatchObject({
        outcome: 'HIT semantic',
        text,
      });
    expect((await proxy.ask(api, QUESTION, { history: first, system: 'Be brief.' })).outcome).toBe('HIT exact');
    expect((await proxy.ask(api, QUESTION, { history: second, system: 'Be kind.' })).outcome).toBe('MISS cold');
  });

  it('counts if it says something, in either turn', async () => {
    const proxy = await testProxy();
    await proxy.ask(api, QUESTION, { history: HI });
    for (const history of [
      ['hi, I am in Canada', HI[1]],
      ['hi', 'Hello Ann! How can I help you today?'],
      ['hi', 'Hello! Our site is down for now. How can I help?'],
      ['hola', '¡Hola!'],
      ['hi', 'Bonjour !'],
      [...HI, 'I use the Android app', 'Hello!'],
      ['I use the iPhone app', 'Noted.', ...HI],
    ])
      expect((await proxy.ask(api, QUESTION, { history })).outcome, String(history)).toBe('MISS cold');
  });

  it('counts for a question about it, and for an answer that takes it up', async () => {
    const proxy = await testProxy();
    const outcomes = async (question, text) => {
      proxy.upstream.respond = () => ({ text });
      const seen = [];
      for (const history of [MORNING, HI, MORNING])
        seen.push((await proxy.ask(api, question, { history })).headers.get('x-cache'));
      return seen;
    };
    const expected = ['MISS', 'MISS', 'HIT'];
    expect(await outcomes('How many words were in my first message?', 'Two.')).toEqual(expected);
    expect(await outcomes(QUESTION, 'Good morning again! Use the link.')).toEqual(expected);
  });
});

it('leaves out a welcome that only greets, and not a greeting from a named user', async () => {
  const proxy = await testProxy();
  const ask = async (...turns) =>
    (await proxy.ask(chat, '', { extra: { messages: [...turns, { role: 'user', content: QUESTION }] } })).outcome;
  const welcome = { role: 'assistant', content: 'Hi there! 👋 How can I help?', refusal: null };
  await ask();
  expect(await ask(welcome)).toBe('HIT semantic');
  expect(await ask({ role: 'user', name: 'Ann', content: 'hi' }, welcome)).toBe('MISS cold');
  expect(await ask(welcome, { role: 'system', content: 'Answer in French.' })).toBe('MISS cold');
});

it('replays a read after an opener, and no write', async () => {
  const proxy = await testProxy({ tools: { find_order: 'read', save_order: 'replay_safe_write' } });
  const second = async (prompt, name) => {
    proxy.upstream.respond = () => ({ toolCalls: [{ name, args: { id: 17 } }] });
    await proxy.ask(chat, prompt, { tools: [name], history: HI });
    return (await proxy.ask(chat, prompt, { tools: [name], history: MORNING })).outcome;
  };
  expect(await second('Find the order 17', 'find_order')).toBe('HIT semantic');
  expect(await second('Save the order 17', 'save_order')).toBe('MISS side_effect');
});

it.each([
  'Hi',
  'hey there :)',
  'Good evening.',
  'Hello, how are you today?',
  'Hello! How may I assist you today? 😊',
  'Hi! It’s nice to meet you. Is there something I can help you with?',
  "Hello! I'm doing well, thank you for asking. What can I help you with today?",
  'How can I help?',
])('%j only greets', (text) => expect(isOnlyGreeting(text)).toBe(true));

it.each([
  '',
  '?',
  'thanks',
  'high',
  'HELLO',
  'hi 🇨🇦',
  'hi 2',
  'Hello, world',
  'Hi Morning',
  'Ahoy, matey!',
  'Hallo',
  'Ciao!',
  '你好',
  'Hello, sir.',
  'Hi! Welcome back.',
  '{"reply": "Hello"}',
  '**Hello**',
  "Hello! I'm Ada. How can I help?",
  'Hi! How can I help with your Premium plan?',
  'Hi! What is your order number?',
])('%j does more than greet in English', (text) => expect(isOnlyGreeting(text)).toBe(false));

it.each([
  'What did I just say?',
  'Repeat your greeting',
  'Translate that into French',
  'What does it mean?',
  'Yes please, go on',
  'Fine thanks, and you?',
  'In German, please',
  'Why?',
  'Summarise our conversation',
  'Which language am I speaking?',
  'What time of day is it for me?',
  'Was habe ich gerade gesagt?',
])('%j leans on the opener', (question) => expect(standsAlone(question, [])).toBe(false));

it.each([
  QUESTION,
  'my card has not arrived',
  'I ordered a card last week and it has not arrived',
  'Can I pay in euros?',
])('%j stands alone, unless the rest of its message looks back', (question) => {
  expect([standsAlone(question, []), standsAlone(question, ['Quote my last message.'])]).toEqual([true, false]);
});
