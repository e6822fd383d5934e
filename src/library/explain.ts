import { Query } from '../cache/query.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import type { Settings } from '../core/options.js';
import type { Reason } from '../core/reasons.js';
import type { Difference } from '../gate/verdict.js';
import type { Embeddings } from '../models/embeddings.js';
import { cosine } from '../search/vector.js';
import type { Service } from '../service.js';
import { policySentence, verdictSentence } from './verdict-sentence.js';

const EXCERPT_REACH = 60;

export interface PairExplanation {
  /** Whether the answer to the first prompt would be served for the second. */
  serve: boolean;
  reason: Reason;
  /** The outcome and its cause, in one plain sentence. A second names any policies that would decide otherwise. */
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

const isServed = (reason: Reason): boolean => reason === 'exact' || reason === 'semantic';

/** Two bare prompts have no model or namespace to match, so a policy counts only if it is given. */
function queryOf(prompt: string, settings: Settings, policy?: Settings['policies'][number]): Query {
  const policies = policy ? [{ ...policy, match: {} }] : [];
  return new Query({ principal: 'explain', model: '', context: null, prompt }, { ...settings, policies });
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
  const { answers, embeddings, gate, settings } = service;
  const [first, second] = [queryOf(stored, settings), queryOf(asked, settings)];
  const questions: [string, string] = [first.question, second.question];
  if (!embeddings.model.embed) throw new VetocacheError('MODEL_UNAVAILABLE', 'explain needs an embedder with embed()');
  const [a, b] = await embedQuestions(embeddings, questions);
  const similarity = a && b ? cosine(a, b) : 0;
  const verdict = await gate.explain(...questions, first.request.principal);

  const reasonFor = (cached: Query, later: Query): Promise<Reason> => {
    [cached.vector, later.vector] = [a ?? 'cold', b ?? 'cold'];
    return service.cache.explain(cached, later, answers, similarity);
  };
  const sameScope = first.scopes.some((scope) => second.scopes.includes(scope));
  const unblocked = await reasonFor(first, second);
  const blockedFor = (unblocked === 'semantic' && (await blockers?.(...questions))) || [];
  const reason = blockedFor.length > 0 ? 'reported_wrong' : unblocked;
  const serve = isServed(reason);
  const dissenting: number[] = [];
  for (const [at, policy] of settings.policies.entries()) {
    const underPolicy = await reasonFor(queryOf(stored, settings, policy), queryOf(asked, settings, policy));
    if (isServed(underPolicy) !== isServed(unblocked)) dissenting.push(at);
  }
  const { why, differences, confidence = null } = verdict;
  const near = similarity >= answers.minSimilarity(second);
  const summary =
    verdictSentence({ serve, reason, why, sameScope, near, blockedFor, profile: settings.profile }) +
    policySentence(dissenting, !isServed(unblocked));
  const surroundings = sameScope ? null : firstDifference(first, second);
  return { serve, reason, summary, similarity, questions, sameScope, surroundings, why, differences, confidence };
}
