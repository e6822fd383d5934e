// The shapes of request that cost hits, told from other reasons why a field differs.

import { textsIn } from '../cache/kind-models.js';
import type { Query } from '../cache/query.js';
import { opensWithGreeting } from '../text/greetings.js';

const REACH = 100_000;
const TURNS = /^(?:messages|input|context)$/;

export const CAUSE_ADVICE = {
  opener:
    'Earlier turns must match exactly, but for an opening exchange that only greets, in English. Here the opener says more or is in another language, or the question or answer turns back to it. Send one fixed welcome, or leave it out. No setting changes this.',
  parts:
    'A string matches one text part that holds nothing else. Here the same text comes in several parts, or beside something else. Send it the same way each time. No setting changes this.',
  passage_order:
    'The same text comes in another order. If these are retrieved passages, set `passages.pattern` to match one whole passage, with its label.',
  cited_passages:
    'The same passages come in another order, and the prompt or the answer may refer to them by position, so `passages` leaves them in place. Sort the passages before numbering them, or cite them by name.',
  item_reference:
    'These requests refer by id to an answer that the cache does not hold for their key. Send every turn through the proxy, or set `store: false` (in the AI SDK, under `providerOptions.openai`), which sends the answer itself.',
  stored_response:
    'A Response that the provider stores takes no rewording. Set `store: false` (in the AI SDK, under `providerOptions.openai`), or `rewordStoredResponses` if you never continue a conversation by id.',
};

export type SplitCause = keyof typeof CAUSE_ADVICE;

/** What is kept of a request's shape. It holds no text. */
export interface Shape {
  greeted: boolean;
  /** Whether `passages.pattern` finds several. */
  hasPassages: boolean;
  /** By field that holds text, a number that stands for its words in any order, and one for its letters in theirs. */
  prints: Map<string, { words: number; letters: number }>;
}

function printOf(texts: string[]): { words: number; letters: number } {
  const text = `${texts.join(' ').slice(0, REACH)} `;
  let [words, word, letters] = [0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 32) {
      word = Math.imul(word ^ code, 0x1000193);
      letters = Math.imul(letters ^ code, 0x1000193);
    } else {
      words = (words + (word ^ (word >>> 15))) | 0;
      word = 0;
    }
  }
  return { words, letters };
}

export function shapeOf(query: Query, members: [string, unknown][], pattern: RegExp | undefined): Shape {
  const { previousPrompt = '' } = query.form;
  const texts = members.filter(([field]) => TURNS.test(field) || field === 'system' || field === 'document');
  return {
    greeted: opensWithGreeting(previousPrompt),
    hasPassages: texts.some(
      ([, value]) => pattern && textsIn(value).some((text) => (text.match(pattern)?.length ?? 0) > 1),
    ),
    prints: new Map(texts.map(([field, value]) => [field, printOf(textsIn(value))])),
  };
}

/** Why `field` differs between two requests, if their shape is the cause. */
export function causeOf(field: string, a: Shape, b: Shape): SplitCause | undefined {
  const [first, second] = [a.prints.get(field), b.prints.get(field)];
  if (!first || !second) return undefined;
  if (TURNS.test(field) && (a.greeted || b.greeted) && (first.letters !== second.letters || !first.letters))
    return 'opener';
  if (first.letters === second.letters) return field === 'document' || field === 'context' ? undefined : 'parts';
  if (first.words !== second.words || TURNS.test(field)) return undefined;
  return a.hasPassages && b.hasPassages ? 'cited_passages' : 'passage_order';
}
