import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { judgeWith, outcome } from './support.js';

const [strict, balanced] = [await judgeWith(), await judgeWith({ profile: 'balanced' })];
const candidates = (...texts) => texts.map((text) => ({ text, similarity: 0.99 }));

describe('choosing', () => {
  it('tries every candidate, and else gives the reason of the best', async () => {
    const wrong = ['lock door 7', 'unlock door 8'];
    expect(await strict.choose('unlock door 7', candidates(...wrong, 'Unlock door 7'))).toEqual({ index: 2 });
    expect(await strict.choose('unlock door 7', candidates(...wrong))).toEqual({ reason: 'veto:polarity' });
  });

  it('reads nothing under exact and threshold', async () => {
    const [exact, threshold] = [await judgeWith({ profile: 'exact' }), await judgeWith({ profile: 'threshold' })];
    expect(await outcome(exact, 'lock it', 'Lock it')).toBe('veto:unexplained');
    expect(await outcome(exact, 'lock it', 'lock it')).toBe('served');
    expect(await outcome(threshold, 'lock it', 'unlock it')).toBe('served');
    expect(exact.vetoes('lock it', 'unlock it')).toEqual(['veto:polarity']);
  });

  it('takes any text, serves it for itself, and explains as it chooses', async () => {
    const word = fc.constantFrom(
      ...'the a not to from what is I 3 one Paris turn off cards x=1 " \'s ? , \n 猫'.split(' '),
    );
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.array(word).map((words) => words.join(' ')),
    );
    const property = fc.asyncProperty(text, text, async (a, b) => {
      expect(await outcome(balanced, a, a)).toBe('served');
      expect((await balanced.explain(a, b, 1)).serve).toBe((await outcome(balanced, a, b)) === 'served');
    });
    await fc.assert(property, { seed: 4, numRuns: 1500 });
  });
});

describe('the verifier', () => {
  const reworded = ['How do I reduce the noise of a fan?', 'How can I cut down the noise of a fan?'];

  it('clears a rewording that alignment cannot', async () => {
    const [a, b] = ['How is asthma treated?', 'What is the treatment for asthma?'];
    expect(await strict.explain(a, b, 0)).toMatchObject({ serve: true, stage: 'verifier' });
    expect(await outcome(await judgeWith({}, { withoutVerifier: true }), a, b)).toBe('veto:unexplained');
  });

  it('never overrides a veto', async () => {
    const [a, b] = reworded;
    expect(await outcome(balanced, a, b)).toBe('served');
    expect(await balanced.explain(a, b.replace('a fan', '2 fans'), 1)).toMatchObject({ serve: false, stage: 'veto' });
  });

  it('is not swayed by the similarity, nor by a long shared context', async () => {
    const context = 'We run a small hotel by the sea, and our guests write to us about many things. '.repeat(8);
    const [a, b] = ['How do I clean the carpet?', 'How do I clean the curtain?'];
    expect(await balanced.explain(a, b, 1)).toEqual(await balanced.explain(a, b, 0));
    expect(await outcome(balanced, context + a, context + b)).toBe('veto:unexplained');
  });
});

describe('long prompts', () => {
  const manual = 'Keep the blade dry and store the unit upright. '.repeat(2500);

  it('finds a difference at the end or in the middle, and says where', async () => {
    const [a, b] = [`${manual}List the warnings.`, `${manual}List the parts.`];
    const { serve, differences } = await strict.explain(a, b, 1);
    const span = differences.find((difference) => difference.a).a;
    expect([serve, a.slice(span.start, span.end)]).toEqual([false, 'warnings']);
    expect(await outcome(strict, `${manual}Use 5 volts. ${manual}`, `${manual}Use 9 volts. ${manual}`)).toBe(
      'veto:numeric',
    );
    expect(await outcome(strict, a, `${manual}Please list the warnings.`)).toBe('served');
  });

  it('still sees that a difference is inside a quotation that opened far before', async () => {
    const prompt = (word, mark) => `${manual}${mark}${manual}It is a ${word} box. ${manual}${mark} ${manual}`;
    expect(await outcome(strict, prompt('big', '"'), prompt('large', '"'))).toBe('veto:identifier');
    expect(await outcome(strict, prompt('big', ''), prompt('large', ''))).toBe('served');
  });

  it('refuses what is too long to read', async () => {
    expect(await outcome(strict, `Hi! ${manual}Thanks!`, manual)).toBe('veto:unexplained');
  });
});

describe("the user's vocabulary", () => {
  it.each([
    [
      { synonyms: [['purchase order', 'PO']] },
      'How do I approve a PO?',
      'How do I approve a purchase order?',
      'served',
    ],
    [{ entities: ['fast', 'quick'] }, 'What is in the fast tier?', 'What is in the quick tier?', 'veto:entity'],
    [{ opposites: [['remove', 'delete']] }, 'How do I remove a user?', 'How do I delete a user?', 'veto:polarity'],
  ])('%j changes the verdict', async (vocabulary, a, b, expected) => {
    expect(await outcome(strict, a, b)).not.toBe(expected);
    expect(await outcome(await judgeWith({ vocabulary }), a, b)).toBe(expected);
  });
});
