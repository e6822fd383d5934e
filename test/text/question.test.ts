import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MANUAL, SHAPES } from '../../bench/prompts/shapes.js';
import { cacheOptions } from '../../src/core/options.js';
import { asksWithin, splitPrompt } from '../../src/text/question.js';

const settingsOf = (questionExtraction) => cacheOptions.parse({ questionExtraction }).questionExtraction;
const split = (prompt, options = {}) => splitPrompt(prompt, settingsOf(options));
const questionIn = (prompt, options?) => split(prompt, options).question;

const QUESTIONS = [
  'How often are filters replaced?',
  'how often are filters replaced',
  'Hi! Please list the warnings. Thanks!',
  'Do U.S. dealers repair it?',
  'I need the warranty terms.',
  'Wie oft wird der Filter gewechselt?',
  '¿Cuánto dura la garantía?',
  '保修期是多久？',
  'ما هي مدة الضمان؟',
  'warranty length',
];

describe.each(Object.entries(SHAPES))('a prompt shaped as "%s"', (_, shape) => {
  // Keywords that are marked as a query could be SQL.
  const questions = shape('').includes('<user_query>') ? QUESTIONS.slice(0, -1) : QUESTIONS;

  it('gives every question whole, in the same surroundings', () => {
    const splits = questions.map((question) => split(shape(question)));
    expect(splits.map(({ question }) => question)).toEqual(questions);
    expect(new Set(splits.map(({ surroundings }) => surroundings.join('\0'))).size).toBe(1);
  });
});

describe('question extraction', () => {
  it('keeps several questions together', () => {
    const questions = '1. Is frost covered?\n2. Is labour covered?\n3. Who repairs it?';
    expect(questionIn(`${MANUAL}\n\n${questions}`)).toBe(questions);
    expect(questionIn(`${questions}\n\n${MANUAL}`)).toBe(questions);
  });

  it('takes a labelled question that runs over several lines', () => {
    const question = 'My pump froze.\nIs that covered?';
    expect(questionIn(`${MANUAL}\n\nQuestion: ${question}\nAnswer:`)).toBe(question);
  });

  it("passes over a document's own labelled questions", () => {
    const quiz = 'Question: Is it loud?\nNo.\n\nQuestion: Is it heavy?\nYes.';
    expect(questionIn(`${MANUAL}\n\n${quiz}\n\nList the warnings.`)).toBe('List the warnings.');
  });

  it('finds a question behind instructions that it does not know', () => {
    const question = 'Is frost covered?';
    expect(questionIn(`Pump manual\n${MANUAL}\n\n${question}\n\nSound friendly.\nNo jargon.`)).toBe(question);
    expect(questionIn(`Act as a plumber.\nNo jargon.\n${question}\n${MANUAL}`)).toBe(question);
  });

  it('leaves a short prompt, and one long question, whole', () => {
    const rambling = `Why does it ${'stop and start and '.repeat(20)}stop?`;
    for (const prompt of ['It froze.\n\nIs that covered?', rambling]) expect(questionIn(prompt)).toBe(prompt);
  });

  it.each([
    ['a fence', `Review it.\n\`\`\`\n${MANUAL}\n<question>How are you?</question>\n\`\`\``],
    ['quotation marks', `"""\n${MANUAL}\nQuestion: How are you?\n\n"""`],
  ])('keeps text exact that is material, given %s', (_, prompt) => {
    const { question, surroundings } = split(prompt);
    expect(question === prompt || surroundings.join().includes('How are you?')).toBe(true);
  });

  const SCHEMA = 'create table users (id int, name text); '.repeat(10);
  const SQL = 'select name from users';
  const fields = (task, more) => JSON.stringify({ task, schema: SCHEMA, ...more });

  it.each([
    [SQL, fields('Is this valid SQL?', { query: SQL })],
    [SQL, fields('lint', { query: SQL })],
    [SQL, fields('lint', { query: `${SQL} where id = ?` })],
    ['show tables', fields('Is this valid SQL?', { query: 'show tables' })],
    ['Who are they?', fields('Is this polite?', { question: 'Who are they?' })],
    [SQL, `Is this valid SQL?\n${SCHEMA}\n<query>${SQL}</query>`],
    [SQL, `${SCHEMA}\n\nSQL query: ${SQL}`],
    [SQL, `${SCHEMA}\n\n## Query\n${SQL}`],
    [SQL, `Check this SQL.\n${SCHEMA}\n${SQL}`],
    [SQL, `Act as a DBA.\nIs this valid SQL?\n${SCHEMA}\n${SQL}`],
    ['Who are they?', `Is this question polite?\n${SCHEMA}\nQuestion: Who are they?`],
  ])('does not take %s, which is to be examined, from prompt %#', (material, prompt) => {
    const question = questionIn(prompt);
    expect(question === prompt || !question.includes(material)).toBe(true);
  });

  it('takes a query that is all that asks', () => {
    const query = 'Which table holds names?';
    const prompts = [fields('support', { query }), `${SCHEMA}\n<query>${query}</query>`, `${SCHEMA}\nQuery: ${query}`];
    expect(prompts.map((prompt) => questionIn(prompt))).toEqual([query, query, query]);
  });

  it("follows the user's pattern before its own rules, however short the prompt", () => {
    const options = { patterns: ['^Nothing: (.+)', '^Ticket: (.+)'] };
    expect(split('Ticket: pump froze\nWhat now?', options)).toEqual({
      question: 'pump froze',
      surroundings: ['Ticket: ', '\nWhat now?'],
    });
  });

  it('can be switched off', () => {
    const prompt = `${MANUAL}\n\nIs frost covered?`;
    expect(questionIn(prompt, false)).toBe(prompt);
  });

  it('never loses or repeats a character', () => {
    const pieces = [
      '\n',
      '\n\n',
      '\r\n',
      ' ',
      '?',
      '. ',
      'Question: ',
      'Answer:',
      '<query>',
      '</query>',
      '```',
      'Why',
      '。',
    ];
    const piece = fc.oneof(fc.constantFrom(...pieces, 'Translate it.', 'User: ', MANUAL.slice(0, 5000)), fc.string());
    const rejoins = (parts) => {
      const { question, surroundings } = split(parts.join(''), { minLength: 0 });
      expect(surroundings[0] + question + surroundings[1]).toBe(parts.join(''));
    };
    fc.assert(fc.property(fc.array(piece, { maxLength: 12 }), rejoins), { seed: 1, numRuns: 500 });
  });
});

describe('what is asked beside the question', () => {
  it("is found at a text's edges, and not in its middle, its statements or its FAQ", () => {
    const text = `What is the price today?\n${MANUAL}\nIs it in stock?\n${MANUAL}\nQ: Is it loud?\nA: No.\nWhen it rains, stop. List the dealers.`;
    expect(asksWithin(text)).toEqual(['What is the price today?', 'List the dealers.']);
  });
});
