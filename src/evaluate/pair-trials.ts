import type { Engine } from '../cache/engine.js';
import { cosine } from '../cache/explain.js';
import type { Reason } from '../core/reasons.js';
import type { Request } from '../core/request.js';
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

export const questionsOf = (engine: Engine, { a, b }: Pair): [string, string] => [
  engine.query(requestFor(a)).question,
  engine.query(requestFor(b)).question,
];

async function tryPair(lab: Lab, engine: Engine, pair: Pair, namespace: string): Promise<Trial> {
  const { pipeline, answers, entries } = engine;
  const stored = engine.query(requestFor(pair.a, namespace));
  const asked = engine.query(requestFor(pair.b, namespace));
  await pipeline.admit(stored, answers, ANSWER, { epoch: entries.epoch });
  const decision = await pipeline.lookup(asked, answers);
  if (decision.status === 'HIT')
    return { pair, served: true, reason: decision.reason, similarity: decision.similarity };
  const [a, b] = lab.embedder.embed([stored.question, asked.question]) as [Float32Array, Float32Array];
  return { pair, served: false, reason: decision.reason, similarity: cosine(a, b) || 0 };
}

/** Volatile questions are let in, since turning them away would flatter the gate. */
export function tryPairs(lab: Lab, pairs: readonly Pair[], setup: Setup): Promise<Trial[]> {
  return lab.run({ ...setup, volatility: 'allow', maxEntries: 1 }, async (engine) => {
    const trials: Trial[] = [];
    for (const pair of pairs) {
      trials.push(await tryPair(lab, engine, pair, String(trials.length)));
      lab.progress('Trying pairs', trials.length, pairs.length);
    }
    return trials;
  });
}
