import { messageOf, VetocacheError } from '../core/errors.js';
import type { Reason } from '../core/reasons.js';
import type { Embeddings } from './embeddings.js';
import type { Engine } from './engine.js';
import type { Difference } from './judge.js';
import type { Query } from './query.js';

export interface PairExplanation {
  /** Whether the answer to the first prompt would be served for the second. */
  serve: boolean;
  reason: Reason;
  /** The cosine of the two questions. */
  similarity: number;
  /** The two questions: the whole prompts, unless they hold a document. Spans refer to these. */
  questions: [string, string];
  /** False where the texts around the questions differ, which rules out a hit. */
  sameScope: boolean;
  differences: Difference[];
  /** The verifier's confidence that the questions mean the same, from 0 to 1, where it was asked. */
  confidence: number | null;
}

export function cosine(a: Float32Array, b: Float32Array): number {
  const dot = (x: Float32Array, y: Float32Array): number => x.reduce((sum, value, at) => sum + value * (y[at] ?? 0), 0);
  return Math.min(1, dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)));
}

async function embedQuestions(embeddings: Embeddings, questions: string[]): Promise<(Float32Array | undefined)[]> {
  try {
    await embeddings.model.prepare?.();
    return await embeddings.embedBatch(questions);
  } catch (cause) {
    const message = `the embedder ${embeddings.model.id} failed: ${messageOf(cause)}`;
    throw new VetocacheError('MODEL_UNAVAILABLE', message, { cause });
  }
}

/** What the cache would do with `asked` if it held only the answer to `stored`, and why. */
export async function explainPair(engine: Engine, stored: string, asked: string): Promise<PairExplanation> {
  const { answers, embeddings, judge } = engine;
  const queryOf = (prompt: string): Query => engine.query({ principal: 'explain', model: '', context: null, prompt });
  const [first, second] = [queryOf(stored), queryOf(asked)];
  const questions: [string, string] = [first.question, second.question];
  if (!embeddings.model.embed) throw new VetocacheError('MODEL_UNAVAILABLE', 'explain needs an embedder with embed()');
  const [a, b] = await embedQuestions(embeddings, questions);
  const similarity = a && b ? cosine(a, b) : 0;
  const verdict = await judge.explain(...questions, similarity);

  await Promise.all([engine.kinds.classify(first, async () => a), engine.kinds.classify(second, async () => b)]);
  const sameScope = first.scope === second.scope;
  const decide = (): Reason => {
    const bypass = answers.bypass(first) ?? answers.bypass(second);
    if (bypass) return bypass;
    if (stored === asked) return 'exact';
    if (!sameScope || first.exactOnly || second.exactOnly || answers.exactOnly(first) || answers.exactOnly(second))
      return 'cold';
    if (!verdict.serve) return verdict.reason;
    return similarity >= answers.minSimilarity ? 'semantic' : 'cold';
  };
  const reason = decide();
  const serve = reason === 'exact' || reason === 'semantic';
  const { differences, confidence = null } = verdict;
  return { serve, reason, similarity, questions, sameScope, differences, confidence };
}
