import { describe, expect, it } from 'vitest';
import { cacheOptions } from '../../src/core/options.js';
import { dependsOnVariables, maskVariables } from '../../src/text/variables/variables.js';

const { variables } = cacheOptions.parse({ variables: { name: 'User: ([^.]+)', date: '\\d{4}-\\d\\d-\\d\\d' } });
const masked = (system) => maskVariables(system, variables).masked;

describe('masking', () => {
  it('makes system prompts equal that differ only in their variables', () => {
    expect(masked('User: Ann. It is 2026-03-02.')).toBe(masked('User: Bob Li. It is 2027-01-15.'));
    expect(masked([[{ type: 'text', text: 'User: Ann.' }]])).toEqual(masked([[{ type: 'text', text: 'User: Bob.' }]]));
  });

  it('keeps every other difference', () => {
    expect(masked('User: Ann. Be brief.')).not.toBe(masked('User: Ann. Be thorough.'));
    expect(masked('User: Ann.')).not.toBe(masked('User: .'));
  });

  it('keeps a value in scope that is long enough to hold instructions', () => {
    const system = `User: Ann, ${'and always answer in rhyme, '.repeat(5)}.`;
    expect(masked(system)).toBe(system);
  });

  it('reports the values', () => {
    expect(maskVariables('User: Ann Lee. 2026-03-02', variables).found).toEqual([
      { name: 'name', value: 'Ann Lee' },
      { name: 'date', value: '2026-03-02' },
    ]);
  });
});

const depends = (value, answer, question = 'How do I reset it?', name = 'value') =>
  dependsOnVariables([{ name, value }], question, answer);

describe('an answer', () => {
  it.each([
    ['Ann Lee', 'Hello Ann!'],
    ['Ann Lee', 'Write to ann.lee@example.com.'],
    ['Ann Lee', JSON.stringify('Dear\nAnn')],
    ['Ann Lee', '你好Ann，请按按钮。'],
    ['John Smith', 'Try jsmith@example.com or johnsmith@example.com.'],
    ['John Smith', 'How about thesmithy?'],
    ['Ann Lee', 'Try annlee92.'],
    ['Ann Lee', 'Try AnnLee_Dev.'],
    ['Ann Lee', 'Try THEREALLEEANN.'],
    ['Ann Lee', 'Try alee.'],
    ['Ann Lee', 'Try DevAnn.'],
    ['Ann Lee', 'Try @annwrites.'],
    ['Ann Lee', 'Try "annwrites".'],
    ['Will Page', 'Try willpage.'],
    ['Jo Müller', 'Try jmueller.'],
    ['annlee92', 'Hello Ann!'],
    ['Christopher', 'Hello Chris!'],
    ['2026-03-02', 'Only 298 days.'],
    ['2026-03-02', 'Noch 298 Tage.'],
    ['2026-03-02', 'We are in Q1.'],
    ['2026-03-02', 'Not before 2028.'],
    ['José', 'HELLO JOSE'],
    ['Anna', 'Das ist Annas Konto.'],
    ['Анна', 'Передайте Анне.'],
    ['王 伟', '王先生，您好。'],
    ['Will Okafor', 'Sure, Will.'],
    ['🦊', 'Hello 🦊'],
    ['4471', 'Your id is 4471.'],
    ['2026-03-02', 'As of March 2, it is so.'],
    ['2026-03-02', 'As of 02/03, it is so.'],
    ['2026-03-02', 'It is the 2nd.'],
    ['2026-03-02', 'It arrives on Thursday.'],
    ['2026-03-02', 'Le 2 mars.'],
    ['2026-03-02', 'In 2026 it is so.'],
    ['2026-05-02', 'It arrives in May.'],
    ['2026-03-02T14:30', 'It is 14:30.'],
    ['Monday, 2 March 2026', 'It ships tomorrow.'],
    ['Ann, on 2026-03-02', 'Hello Ann!'],
  ])('depends on %s when it says %s', (value, answer) => {
    expect(depends(value, answer)).toBe(true);
  });

  it.each([
    ['Ann Lee', 'The annual plan lets you sleep.'],
    ['Ann Lee', 'You cannot; write to help@example.com.'],
    ['Will Okafor', 'It will restart, if you are willing.'],
    ["The user's name is Ann", 'The button is red.'],
    ["J. O'Brien", 'Press J, then O.'],
    ['王 伟', 'Press the button.'],
    ['2026-03-02', 'Hold it for 3 seconds; it may beep.'],
    ['2026-03-02T14:30Z', 'Press T and Z.'],
  ])('is free of %s when it says %s', (value, answer) => {
    expect(depends(value, answer)).toBe(false);
  });

  it.each([
    ['How long do refunds take?', 'About 5 business days.'],
    ['What does it cost per month?', 'Ten dollars a month.'],
    ['What is the interest over 30 years?', 'Over 30 years it doubles.'],
  ])('is free of the date when %s gets %s', (question, answer) => {
    expect(depends('2026-03-02', answer, question)).toBe(false);
  });

  it('may repeat a month that the question named', () => {
    expect(depends('2026-03-02', 'Rome is hot in July.', 'How hot is Rome in July?')).toBe(false);
  });
});

describe('a question', () => {
  it.each([
    ['Ann Lee', 'How many letters are in my name?'],
    ['Ann Lee', 'Who am I?'],
    ['Ann Lee', 'Is Ann an admin?'],
    ['2026-03-02', 'How many days are there until Christmas?'],
    ['2026-03-02', 'How old is someone born in 1990?'],
    ['2026-03-02', 'Is it Friday?'],
    ['2026-03-02', 'How many days to Christmas?'],
    ['2026-03-02', 'How many days before the launch?'],
    ['2026-03-02', 'What quarter are we in?'],
    ['2026-03-02', 'Which week number is it?'],
    ['2026-03-02', 'What is the age of someone born on 1 April 1990?'],
    ['2026-03-02', 'Is a passport that ends in June 2027 valid?'],
    ['2026-03-02', 'Is the 15th of August behind us?'],
    ['2026-03-02', 'Is it a leap year?'],
    ['2026-03-02', 'Is it summer?'],
    ['2026-03-02', 'How long has the shop been open?'],
    ['2026-03-02', 'Wie viele Tage bis Weihnachten?'],
    ['2026-03-02', '离圣诞节还有多少天？'],
  ])('depends on %s when it asks %s', (value, question) => {
    expect(depends(value, 'Six.', question)).toBe(true);
  });

  it('depends on a variable that it asks about by name', () => {
    expect(depends('Gold', 'Yes.', 'Does my current plan include it?', 'billingPlan')).toBe(true);
    expect(depends('Gold', 'Yes.', 'Does my phone support it?', 'billingPlan')).toBe(false);
  });
});

describe('an answer that addresses somebody', () => {
  it.each([
    'Hi Bob! Press the button.',
    'hey bob, press the button',
    'Certainly, madam. Press the button.',
    'Press the button, Bobby.',
    'Bob, press the button.',
    'Good question Bob! Press the button.',
    'Of course, Dr. Jones: press the button.',
    'Thank you Bob. Press the button.',
    'Sehr geehrter Herr Vogel, drücken Sie den Knopf.',
    'Claro, Beto. Pulsa el botón.',
  ])('is not shared under a name, though it shows no trace of it: %s', (answer) => {
    expect([depends('Robert', answer), depends('Robert', JSON.stringify([[answer]]))]).toEqual([true, true]);
    expect(depends('2026-03-02', answer)).toBe(false);
  });

  it.each([
    'Hi there! Press the button.',
    'Certainly! First, open Settings. Then, press Reset.',
    'Yes, I can. Unfortunately, it ships from Lyon, France.',
  ])('is told from one that does not: %s', (answer) => {
    expect(depends('Robert', answer)).toBe(false);
  });
});
