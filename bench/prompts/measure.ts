import { loadPairs, type Pair } from '../../src/evaluate/pairs.js';
import { Random } from '../../src/evaluate/random.js';
import { type Rate, rate } from '../../src/evaluate/statistics.js';
import type { Cache } from '../../src/index.js';
import { SHAPES } from './shapes.js';

const QUESTIONS = 100;

export const VARIABLES = { name: "The user's name is ([^.]+)", date: 'Today is ([^.]+)' };

/** Makes the request for a question, as whoever stores its answer or as whoever asks later. */
export type Presentation = (question: string, later: boolean) => { prompt: string; system?: string };

export const PRESENTATIONS: Record<string, Presentation> = {
  bare: (prompt) => ({ prompt }),
  'name and date in the system prompt': (prompt, later) => ({
    prompt,
    system: later
      ? "Today is Tuesday, 3 March 2026. The user's name is Priya Raman."
      : "Today is Monday, 2 March 2026. The user's name is Will Okafor.",
  }),
  ...Object.fromEntries(
    Object.entries(SHAPES).map(([name, shape]) => [name, (text: string) => ({ prompt: shape(text) })]),
  ),
};

/** 100 rewordings and 100 near misses from the held-out pairs. */
export async function samplePairs(): Promise<Pair[]> {
  const heldOut = new Random(1).shuffled((await loadPairs()).pairs.filter(({ part }) => part === 'held-out'));
  return [true, false].flatMap((label) => heldOut.filter(({ reuse }) => reuse === label).slice(0, QUESTIONS));
}

/** Stores every first text in one scope, then asks every second one. */
export async function measureReuse(
  cache: Cache,
  pairs: readonly Pair[],
  name: string,
): Promise<{ reused: Rate; wrong: Rate }> {
  const present = PRESENTATIONS[name] as Presentation;
  const answerTo = (question: string): string => `You asked: ${question}`;
  await Promise.all(pairs.map(({ a }) => cache.set({ principal: name, ...present(a, false) }, answerTo(a))));
  let [reused, wrong] = [0, 0];
  for (const { a, b, reuse } of pairs) {
    const found = await cache.lookup({ principal: name, ...present(b, true) });
    if (found.status !== 'HIT') continue;
    if (reuse && found.value === answerTo(a)) reused++;
    else wrong++;
  }
  return { reused: rate(reused, QUESTIONS), wrong: rate(wrong, pairs.length) };
}
