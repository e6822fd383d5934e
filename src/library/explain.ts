import { Query } from '../cache/query.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import type { Reason } from '../core/reasons.js';
import type { Difference } from '../gate/verdict.js';
import type { Embeddings } from '../models/embeddings.js';
import { cosine } from '../search/vector.js';
import type { Service } from '../service.js';
import { verdictSentence } from './verdict-sentence.js';

const EXCERPT_REACH = 60;

export interface PairExplanation {
  /** Whether the answer to the first prompt would be served for the second. */
  serve: boolean;
  reason: Reason;
  /** The outcome and its cause, in one plain sentence. */
  summary: string;
  /** The cosine of the two questions. */
  similarity: number;
  /** The two questions: the whole prompts, unless they hold a document. Spans refer to these. */
  questions: [string, string];
  /** False where the texts around the questions differ, which rules out a hit. */
  sameScope: boolean;
  /** Where those texts first differ, if they do. */
  surroundings: [string, string] | null;
  /** What the gate made of the two questions, in plain words. */
  why: string;
  differences: Difference[];
  /** The verifier's confidence that the questions mean the same, from 0 to 1, where it was asked. */
  confidence: number | null;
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

function firstDifference(first: Query, second: Query): [string, string] {
  const [a, b] = [first.split.surroundings.join(' … '), second.split.surroundings.join(' … ')];
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const [start, end] = [Math.max(0, at - EXCERPT_REACH), at + EXCERPT_REACH];
  const excerpt = (text: string): string =>
    `${start > 0 ? '…' : ''}${text.slice(start, end).toWellFormed()}${end < text.length ? '…' : ''}`;
  return [excerpt(a), excerpt(b)];
}

/**
 * What the cache would do with `asked` if it held only the answer to `stored`, and why. Two bare prompts belong to no
 * principal, so blocks count only if `blockers` is there to say who has blocked two questions.
 */
export async function explainPair(
  service: Service,
  stored: string,
  asked: string,
  blockers?: (a: string, b: string) => Promise<string[]>,
): Promise<PairExplanation> {
  const { answers, embeddings, gate } = service;
  // Two bare prompts have no model or namespace for a policy to match.
  const settings = { ...service.settings, policies: [] };
  const queryOf = (prompt: string): Query =>
    new Query({ principal: 'explain', model: '', context: null, prompt }, settings);
  const [first, second] = [queryOf(stored), queryOf(asked)];
  const questions: [string, string] = [first.question, second.question];
  if (!embeddings.model.embed) throw new VetocacheError('MODEL_UNAVAILABLE', 'explain needs an embedder with embed()');
  const [a, b] = await embedQuestions(embeddings, questions);
  const similarity = a && b ? cosine(a, b) : 0;
  const verdict = await gate.explain(...questions, first.request.principal);

  [first.vector, second.vector] = [a ?? 'cold', b ?? 'cold'];
  const sameScope = first.scopes.some((scope) => second.scopes.includes(scope));
  const unblocked = await service.cache.explain(first, second, answers, similarity);
  const blockedFor = (unblocked === 'semantic' && (await blockers?.(...questions))) || [];
  const reason = blockedFor.length > 0 ? 'reported_wrong' : unblocked;
  const serve = reason === 'exact' || reason === 'semantic';
  const { why, differences, confidence = null } = verdict;
  const near = similarity >= answers.minSimilarity(second);
  const summary = verdictSentence({ serve, reason, why, sameScope, near, blockedFor, profile: settings.profile });
  const surroundings = sameScope ? null : firstDifference(first, second);
  return { serve, reason, summary, similarity, questions, sameScope, surroundings, why, differences, confidence };
}
