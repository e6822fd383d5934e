import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { doubting, fakeVerifier, gateWith, outcome, trusting } from './support.js';

const QUESTION = 'How do I unlock door 7?';

describe('choosing', () => {
  it('serves an equal normal form first, and asks no model', async () => {
    const verifier = fakeVerifier(() => true);
    const candidates = ['How can I unlock door 7?', 'Hi, how do I unlock door 7'];
    expect(await gateWith(verifier).choose(QUESTION, candidates, '')).toEqual({ index: 1, stage: 'normal form' });
    expect(verifier.asked).toEqual([]);
  });

  it('serves what the verifier passes, and else gives the reason of the best candidate', async () => {
    const gate = gateWith(fakeVerifier((text) => text.includes('can')));
    const wrong = ['How do I lock door 7?', 'How can I unlock door 8?'];
    expect(await gate.choose(QUESTION, [...wrong, 'How can I unlock door 7?'], '')).toEqual({
      index: 2,
      stage: 'verifier',
    });
    expect(await gate.choose(QUESTION, wrong, '')).toEqual({ reason: 'veto:polarity' });
  });

  it('asks the verifier about three candidates at most, and none that is hopeless', async () => {
    const verifier = fakeVerifier(() => false);
    const hopeless = [
      'How do I reset pin 8?',
      'Why is the sky blue?',
      'Wie setze ich mein Passwort zurück?',
      'reset '.repeat(300),
    ];
    const open = ['card', 'phone', 'router', 'watch'].map((thing) => `How do I reset my ${thing}?`);
    await gateWith(verifier).choose('How do I reset my password?', [...hopeless, ...open], '');
    expect(verifier.asked).toEqual(open.slice(0, 3));
  });

  it('shows the verifier one spelling of a number and of a name that is no ordinary word', async () => {
    const verifier = fakeVerifier(() => true);
    await outcome(gateWith(verifier), 'name 12 rivers in peru or turkey', 'List twelve rivers in Peru or Turkey');
    expect(verifier.asked).toEqual(['List 12 rivers in peru or Turkey']);
  });

  it('does not respell half an hour as 30 of them', async () => {
    const verifier = fakeVerifier(() => true);
    await outcome(gateWith(verifier), 'Snooze for 30 minutes', 'Snooze for half an hour');
    expect(verifier.asked).toEqual(['Snooze for half an hour']);
  });

  it('does not call the difference between two bare courtesies harmless', async () => {
    expect((await doubting().explain('Hello', 'Thanks', '')).differences).toMatchObject([{ harmless: false }]);
  });

  it('does not verify another language', async () => {
    const explained = await trusting().explain('Wie lösche ich mein Konto?', 'Wie lösche ich dein Konto?', '');
    expect(explained).toMatchObject({ serve: false, why: expect.stringContaining('only English') });
  });

  it('misses when the verifier fails, and still serves an equal normal form', async () => {
    const gate = gateWith({ verify: async () => undefined });
    expect(await outcome(gate, QUESTION, 'How can I unlock door 7?')).toBe('verifier_unavailable');
    expect(await outcome(gate, QUESTION, 'how do I unlock door 7')).toBe('served');
  });

  it('reads nothing under exact and threshold', async () => {
    const [exact, threshold] = [trusting({ profile: 'exact' }), doubting({ profile: 'threshold' })];
    expect(await outcome(exact, 'lock it', 'Lock it')).toBe('veto:unexplained');
    expect(await outcome(exact, 'lock it', 'lock it')).toBe('served');
    expect(await outcome(threshold, 'lock it', 'unlock it')).toBe('served');
    expect(exact.vetoes('lock it', 'unlock it')).toEqual(['veto:polarity']);
  });

  it('takes any text, serves it for itself, is symmetric, and explains as it chooses', async () => {
    const gate = trusting();
    const word = fc.constantFrom(
      ...'the a not to from what is I 3 one Paris turn off cards x=1 " \'s ? , \n 猫'.split(' '),
    );
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.array(word).map((words) => words.join(' ')),
    );
    const property = fc.asyncProperty(text, text, async (a, b) => {
      const { serve, reason = 'served', differences } = await gate.explain(a, b, '');
      expect([await outcome(gate, a, a), await outcome(gate, a, b)]).toEqual(['served', reason]);
      expect((await outcome(gate, b, a)) === 'served').toBe(serve);
      for (const { a: span } of differences) if (span) expect(a.slice(span.start, span.end)).toBe(span.text);
    });
    await fc.assert(property, { seed: 4, numRuns: 1000 });
  });
});

describe('explaining', () => {
  it('shows the decisive words first, and says why', async () => {
    const explained = await trusting().explain('Hi, is 140 a high pulse?', 'is 104 a high pulse?', '');
    expect(explained).toMatchObject({ serve: false, stage: 'veto', reason: 'veto:numeric', why: 'a number differs' });
    expect(explained.differences).toMatchObject([
      { a: { text: '140' }, b: { text: '104' }, harmless: false, why: 'a number differs' },
      { a: { text: 'Hi,' }, harmless: true },
    ]);
  });

  it("gives the verifier's confidence, and the name of what it refused", async () => {
    expect(await doubting().explain('turn on autosave', 'turn off autosave', '')).toMatchObject({
      reason: 'veto:polarity',
      stage: 'verifier',
      confidence: 0.01,
      why: expect.stringMatching(/reverses.*verifier is not sure/),
      differences: [{ a: { text: 'on' }, b: { text: 'off' }, harmless: false }],
    });
  });
});

describe('a text that is too long for the verifier', () => {
  const manual = 'Keep the blade dry and store the unit upright. '.repeat(2500);
  const gate = trusting();

  it('is refused, with the place and the name of the difference', async () => {
    const [a, b] = [`${manual}List the warnings.`, `${manual}List the parts.`];
    const { serve, differences } = await gate.explain(a, b, '');
    expect([serve, a.slice(differences[0].a.start, differences[0].a.end)]).toEqual([false, 'warnings']);
    expect(await outcome(gate, `${manual}Use 5 volts. ${manual}`, `${manual}Use 9 volts. ${manual}`)).toBe(
      'veto:numeric',
    );
  });

  it('is still served for its normal form', async () => {
    expect(await outcome(gate, `Hi! ${manual}Thanks!`, manual)).toBe('served');
  });
});

describe("the user's vocabulary", () => {
  it.each([
    [
      { synonyms: [['purchase order', 'PO']] },
      doubting,
      'How do I approve a PO?',
      'How do I approve a purchase order?',
      'served',
    ],
    [
      { entities: ['fast', 'quick'] },
      trusting,
      'What is in the fast tier?',
      'What is in the quick tier?',
      'veto:entity',
    ],
    [
      { opposites: [['remove', 'delete']] },
      trusting,
      'How do I remove a user?',
      'How do I delete a user?',
      'veto:polarity',
    ],
  ])('%j outranks the verifier', async (vocabulary, gate, a, b, expected) => {
    expect(await outcome(gate(), a, b)).not.toBe(expected);
    expect(await outcome(gate({ vocabulary }), a, b)).toBe(expected);
  });
});
