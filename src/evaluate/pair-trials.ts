import type { Reason } from '../core/reasons.js';
import type { Request } from '../core/request.js';
import { cosine } from '../search/vector.js';
import type { Service } from '../service.js';
import type { Lab, Setup } from './lab.js';
import type { Pair } from './pairs.js';

const ANSWER = { payload: '"answer"', storable: true };

/** What a cache that held only the answer to a pair's `a` did with its `b`. */
export interface Trial {
  pair: Pair;
  served: boolean;
  reason: Reason;
  similarity: number;
}

const requestFor = (prompt: string, namespace?: string): Request => ({
  principal: 'evaluation',
  model: '',
  context: null,
  namespace,
  prompt,
});

export const requestsOfPairs = (pairs: readonly Pair[]): Request[] =>
  pairs.flatMap(({ a, b }) => [requestFor(a), requestFor(b)]);

export const questionsOf = (service: Service, { a, b }: Pair): [string, string] => [
  service.query(requestFor(a)).question,
  service.query(requestFor(b)).question,
];

async function tryPair(lab: Lab, service: Service, pair: Pair, namespace: string): Promise<Trial> {
  const { cache, answers, entries } = service;
  const stored = service.query(requestFor(pair.a, namespace));
  const asked = service.query(requestFor(pair.b, namespace));
  await cache.admit(stored, answers, ANSWER, await entries.beginWrite());
  const decision = await cache.find(asked, answers);
  if (decision.status === 'HIT')
    return { pair, served: true, reason: decision.reason, similarity: decision.similarity };
  const [a, b] = lab.embedder.embed([stored.question, asked.question]) as [Float32Array, Float32Array];
  return { pair, served: false, reason: decision.reason, similarity: cosine(a, b) || 0 };
}

/** Volatile questions are let in, since turning them away would flatter the gate. */
export function tryPairs(lab: Lab, pairs: readonly Pair[], setup: Setup): Promise<Trial[]> {
  return lab.run({ ...setup, volatility: 'allow', maxEntries: 1 }, async (service) => {
    const trials: Trial[] = [];
    for (const pair of pairs) {
      trials.push(await tryPair(lab, service, pair, String(trials.length)));
      lab.progress('Trying pairs', trials.length, pairs.length);
    }
    return trials;
  });
}
