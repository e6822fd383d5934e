import { expect, it } from 'vitest';
import { judgeWith } from './support.js';

const judge = await judgeWith({ profile: 'exact' });

it.each([
  ['the moment of asking', 'Which pharmacies open today?', "How do I print today's date?"],
  ['a market', 'What is the price of gold?', 'What makes gold valuable?'],
  ['a count that runs down', 'How many seats are left?', 'How many seats does a minibus have?'],
  ['a passing state', 'Is the ferry delayed?', 'What should I do if the ferry is delayed?'],
  ["the speaker's records", "What's my balance?", 'How do I check my balance?'],
  ['progress', 'Has the invoice been paid?', 'Has anyone ever swum the Atlantic?'],
  ['the weather', 'Will it rain in Bergen?', 'Why does it rain in Bergen?'],
  ['a word outside quotation marks', 'Who is playing tonight?', 'Who recorded "Tonight"?'],
  ['the question, not its background', 'I live in Bath. Is it cold now?', 'I moved yesterday. Where is Bath?'],
  ['another language', 'Wie ist das Wetter heute?', 'Wie entsteht Regen?'],
])('knows %s from its lookalike', (_kind, volatile, stable) => {
  expect([judge.isVolatile(volatile), judge.isVolatile(stable)]).toEqual([true, false]);
});

it('finds the question at the end of a long prompt', () => {
  const rules = 'Answer politely. '.repeat(5000);
  expect([judge.isVolatile(`${rules}Where is my order?`), judge.isVolatile(rules)]).toEqual([true, false]);
});

it("adds the user's patterns, whatever the case", async () => {
  const own = await judgeWith({ volatilePatterns: ['tank \\d+ level'] });
  expect([judge.isVolatile('Tank 4 level?'), own.isVolatile('Tank 4 level?')]).toEqual([false, true]);
});
