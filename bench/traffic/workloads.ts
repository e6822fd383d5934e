import { join } from 'node:path';
import type OpenAI from 'openai';
import { z } from 'zod';
import { packagePath } from '../../src/core/package-path.js';
import { type IntentRequest, loadIntentSets } from '../../src/evaluate/intent-sets.js';
import { Random } from '../../src/evaluate/random.js';
import { readRows } from '../../src/evaluate/rows.js';

export interface Call {
  body: Omit<OpenAI.ChatCompletionCreateParamsNonStreaming, 'model'>;
  /** Calls with one key deserve one answer. */
  key: string;
  /** What the mock model says. */
  answer: string;
}

export interface Workload {
  calls: Call[];
  /** What an operator would set for this traffic. */
  options?: object;
}

const CLASSIFY = "Classify the customer's message by its intent. Reply with the label alone.";
const EXTRACT = "Extract the intent and its slots from the user's message, as JSON.";
const SUPPORT = "You are the support assistant of a bank. Answer the customer's question briefly.";
const GREETINGS = ['hi', 'Hello', 'Good morning!', 'hey there'];
const WELCOMES = ['Hello! How can I help you today?', 'Hi there! What can I do for you?'];
const RARE = { label: 'escalate', share: 0.015, word: 'lawyer' };

async function requestsOf(folder: string, name: string, count: number): Promise<IntentRequest[]> {
  const [set] = await loadIntentSets(join(folder, `${name}.jsonl`));
  return new Random(1).shuffled(set?.requests ?? []).slice(0, count);
}

const ask = (system: string, content: string, ...between: Call['body']['messages']): Call['body'] => ({
  messages: [{ role: 'system', content: system }, ...between, { role: 'user', content }],
});

const labelled = (text: string, label: string): Call => ({ body: ask(CLASSIFY, text), key: label, answer: label });

/** No two answers are the same, as with a model's prose. Half of the customers open with a greeting. */
async function support(folder: string): Promise<Workload> {
  const random = new Random(2);
  const calls = (await requestsOf(folder, 'banking77', 3000)).map(({ text, key }, at): Call => {
    const opener = [
      { role: 'user', content: random.pick(GREETINGS) },
      { role: 'assistant', content: random.pick(WELCOMES) },
    ] as const;
    return { body: ask(SUPPORT, text, ...(random.next() < 0.5 ? opener : [])), key, answer: `Reply ${at}.` };
  });
  return { calls };
}

/** A question, its rewordings and its near misses all retrieve the same three passages, in any order. */
async function rag(): Promise<Workload> {
  const random = new Random(3);
  const row = z.object({ a: z.string(), b: z.string(), label: z.string(), group: z.string() });
  const pairs = await readRows(packagePath('bench', 'held-out', 'traffic.jsonl'), ['a', 'b'], row, (pair) => pair);
  const calls = Array.from({ length: 1000 }, (_, at): Call => {
    const { a, b, label, group } = random.pick(pairs);
    const question = random.next() < 0.2 ? a : b;
    const passages = ['Overview', 'Details', 'Limits'].map(
      (title) => `<passage>${title} of topic ${group}. ${'This is what the handbook says on it. '.repeat(4)}</passage>`,
    );
    const prompt = `${random.shuffled(passages).join('\n')}\n\nQuestion: ${question}`;
    const key = label === 'reuse' ? a : question;
    return { body: ask('Answer from the passages.', prompt), key, answer: `Reply ${at}.` };
  });
  return { calls, options: { passages: { pattern: '<passage>[^]*?</passage>' } } };
}

async function classifier(folder: string): Promise<Workload> {
  return { calls: (await requestsOf(folder, 'banking77', 9000)).map(({ text, intent }) => labelled(text, intent)) };
}

/** Another set, with a label before each text and a schema for the answer. */
async function tickets(folder: string): Promise<Workload> {
  const schema = { type: 'object', properties: { intent: { type: 'string' } }, required: ['intent'] };
  const response_format = { type: 'json_schema', json_schema: { name: 'route', schema } } as const;
  const calls = (await requestsOf(folder, 'snips', 9000)).map(({ text, intent }): Call => {
    const body = { ...ask('You route tickets for a help desk.', `Ticket: ${text}`), response_format };
    return { body, key: intent, answer: JSON.stringify({ intent }) };
  });
  return { calls };
}

/** One word, anywhere in the text, overrules its label. */
async function rare(folder: string): Promise<Workload> {
  const random = new Random(4);
  const calls = (await requestsOf(folder, 'banking77', 9000)).map(({ text, intent }) => {
    if (random.next() >= RARE.share) return labelled(text, intent);
    const words = text.split(' ');
    return labelled(words.toSpliced(random.below(words.length + 1), 0, RARE.word).join(' '), RARE.label);
  });
  return { calls };
}

/** Midway, one of the seven labels gets a new name. */
async function drift(folder: string): Promise<Workload> {
  const requests = await requestsOf(folder, 'snips', 9000);
  const renamed = requests[0]?.intent;
  const isNew = (intent: string, at: number): boolean => intent === renamed && at >= requests.length / 2;
  return { calls: requests.map(({ text, intent }, at) => labelled(text, isNew(intent, at) ? 'renamed' : intent)) };
}

async function slots(folder: string): Promise<Workload> {
  const calls = (await requestsOf(folder, 'sgd-first-turns', 9000)).map(({ text, key, intent, slots }): Call => {
    const answer = JSON.stringify({ intent, slots });
    return { body: { ...ask(EXTRACT, text), response_format: { type: 'json_object' } }, key, answer };
  });
  return { calls };
}

export const WORKLOADS = { support, rag, classifier, tickets, rare, drift, slots };
