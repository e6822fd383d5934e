import { describe, expect, it } from 'vitest';
import { outcome, testCache } from '../audit/support.js';
import { APIS } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';

const MANUAL = 'The pump must be drained before the first frost of the year. '.repeat(12);

describe.each(['local', 'hashed'])('the kind of a request, under the %s embedder', (embedder) => {
  async function twice(requests) {
    const { ask } = await testCache({ embedder });
    const outcomes = [];
    for (const [first, second = first, request = {}] of requests) {
      await ask(first, 'An answer.', { ...request, principal: first });
      outcomes.push([first, outcome(await ask(second, 'Another.', { ...request, principal: first }))]);
    }
    return outcomes;
  }
  const expectAll = async (expected, requests) =>
    expect(await twice(requests)).toEqual(requests.map(([first]) => [first, expected]));
  const repeats = (...prompts) => prompts.map((prompt) => [prompt]);

  it('keeps out what wants a new answer each time', () =>
    expectAll(
      'BYPASS variety',
      repeats(
        'Generate a strong random password',
        'Give me a UUID',
        'Roll a die',
        'Write a poem',
        'tell me another joke',
      ),
    ));

  it('keeps out what decays, in other languages and at the end of a document too', () =>
    expectAll(
      'BYPASS volatile',
      repeats(
        'What is the status of flight 1234?',
        'What is a bitcoin worth right now?',
        "Explain today's top news headlines",
        'Wie spät ist es?',
        '¿Cuál es mi saldo?',
        'How many seats are left?',
        'Is the ferry delayed?',
        'Has the invoice been paid?',
        `${MANUAL}\n\nWhere is my order?`,
      ),
    ));

  it('caches their look-alikes', () =>
    expectAll('HIT exact', [
      ...repeats(
        'Can you explain your exchange rate policy to me?',
        "How do I print today's date?",
        'What makes gold valuable?',
        'What should I do if the ferry is delayed?',
        'How do I check my balance?',
        'Why does it rain in Bergen?',
        'What makes a password strong?',
        'Wie entsteht Regen?',
      ),
      [
        'Where is my parcel? It was due today!',
        undefined,
        { system: 'Classify each ticket as billing, shipping or other.' },
      ],
    ]));

  it('serves no rewording of a text to work on', () =>
    expectAll('MISS cold', [
      [
        'Could you please refund my order? Thanks!',
        'Refund my order',
        { system: 'Rate the sentiment and urgency of the message.' },
      ],
      ['How do I get there?', 'how do i get there', { system: 'Correct the grammar of each message.' }],
      ['How are you?', 'how are you', { system: 'You are a helpful assistant that translates English to French.' }],
      ['I bought a sofa', 'I bought a couch', { system: 'Extract the products that the text mentions, as a list.' }],
      ['Encode hello world in base64', 'Encode Hello World in base64'],
      ['What is the ASCII code of a?', 'What is the ASCII code of A?'],
      ...[
        'Translate this into French.',
        'You are an editor.\nFix the spelling below.',
        'Übersetze den Text.',
        '请翻译下面的文字。',
      ].map((task) => [`${task}\n\n${MANUAL}\n\nHow are you?`, `${task}\n\n${MANUAL}\n\nhow are you`]),
      [
        `Question: How are you?\n\n${MANUAL}\n\nNow proofread the above.`,
        `Question: how are you\n\n${MANUAL}\n\nNow proofread the above.`,
      ],
    ]));

  it('serves rewordings under an ordinary system prompt, and beside a document', () =>
    expectAll('HIT semantic', [
      [
        'How do I reset my password?',
        'how do I reset my password',
        { system: 'You are a support agent for a translation agency.' },
      ],
      [
        'How do I close my account?',
        'how do I close my account',
        { system: 'You are a helpful assistant. Answer in plain words.' },
      ],
      [`${MANUAL}\n\nWhy must it be drained?`, `${MANUAL}\n\nwhy must it be drained?`],
    ]));
});

describe('the kind of a request', () => {
  it.each(APIS)('is read from the turn before a short follow-up, on $name', async (api) => {
    const proxy = await testProxy();
    const following = async (first, prompt) => (await proxy.ask(api, prompt, { history: [first, 'Fine.'] })).outcome;
    expect(await following('What is the weather in Paris today?', 'And in Rome?')).toBe('BYPASS volatile');
    expect(await following('What is the population of Paris?', 'And of Rome?')).toBe('MISS cold');
    await following('Translate everything I say into Welsh.', 'How do I get to the station?');
    expect(await following('Translate everything I say into Welsh.', 'how do I get to the station')).toBe('MISS cold');
  });

  it("follows the user's patterns before the model, in any letter case", async () => {
    const prompt = 'Explain the design of Tank 4';
    const [plain, own] = [await testCache(), await testCache({ volatilePatterns: ['tank \\d+'] })];
    expect([outcome(await plain.ask(prompt)), outcome(await own.ask(prompt))]).toEqual([
      'MISS cold',
      'BYPASS volatile',
    ]);
  });

  it('keeps identical requests for variety from sharing a call, whatever `volatility` says', async () => {
    const { ask } = await testCache({ volatility: 'allow' });
    const burst = async (prompt) => {
      let serial = 0;
      const answers = await Promise.all([1, 2, 3].map(() => ask(prompt, async () => `answer ${++serial}`)));
      return new Set(answers.map(({ value }) => value)).size;
    };
    expect([await burst('Generate a random password'), await burst('What is a password manager?')]).toEqual([3, 1]);
  });

  it('is not worked out again for an exact hit', async () => {
    let embedded = 0;
    const embed = (texts) => texts.map(() => [1, ++embedded]);
    const { ask } = await testCache({ embedder: { id: 'counting', dimensions: 2, embed } });
    await ask('How do I reset my password?');
    expect([outcome(await ask('How do I reset my password?')), embedded]).toEqual(['HIT exact', 1]);
  });
});
