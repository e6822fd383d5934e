import { LRUCache } from 'lru-cache';
import type { RequestKind } from '../core/entry.js';
import { digest } from '../core/keys.js';
import type { Settings } from '../core/options.js';
import { DEFAULT_MODEL_ID } from '../models/local-embedder.js';
import { instructionExcerpt, requestExcerpt } from '../models/request-kind-features.js';
import { asksWithin, edgeSentences } from '../text/question.js';
import { anyOf } from '../text/word-lists.js';
import { kindModels, SURE, systemExcerpt } from './kind-models.js';
import type { Query } from './query.js';
import type { QuestionVectors } from './question-vectors.js';

/** A question of at most this length is taken for a follow-up to the one before it. */
const LONGEST_FOLLOW_UP = 40;
/** Bounds the time that the user's patterns spend on a huge prompt. */
const PATTERN_REACH = 64 * 1024;
const REMEMBERED_INSTRUCTIONS = 10_000;
/** The tags around a retrieved passage, such as `<doc id="2">`. What they hold is still read. */
const PASSAGE_TAG = new RegExp(`</?${anyOf('passage tags')}(?:\\s[^<>]{0,300})?>\\n?`, 'gi');

/** The texts beside the question that may hold the real request: the ends of a document, or the turn it follows. */
function otherRequests({ question, split, form: { previousPrompt }, request: { adjacentText = '' } }: Query): string[] {
  const beside = [...split.surroundings, adjacentText].filter(Boolean);
  if (beside.length > 0) return beside.flatMap(asksWithin);
  return previousPrompt !== undefined && question.length <= LONGEST_FOLLOW_UP ? [previousPrompt] : [];
}

/** Tells what kind of request a query is: stable, volatile, variety or verbatim. */
export class RequestKinds {
  readonly #models = kindModels();
  readonly #vectors: QuestionVectors;
  readonly #patterns: RegExp[];
  readonly #passage: RegExp | undefined;
  readonly #instructions = new LRUCache<string, Promise<RequestKind>>({ max: REMEMBERED_INSTRUCTIONS });

  constructor(
    vectors: QuestionVectors,
    { volatilePatterns, passages }: Pick<Settings, 'volatilePatterns' | 'passages'>,
  ) {
    this.#vectors = vectors;
    this.#passage = passages?.pattern;
    this.#patterns = volatilePatterns.map((source) => new RegExp(source, 'i'));
  }

  /** Takes over an earlier verdict on the same request. The user's patterns may be newer, and outrank it. */
  recall(query: Query, kind: RequestKind): void {
    query.kind ??= this.#patterns.length > 0 && this.#matches(query) ? 'volatile' : kind;
  }

  /** Sets `query.kind`. The question is embedded only if the model can use its vector. */
  async classify(query: Query): Promise<RequestKind> {
    if (!query.kind) this.recall(query, await this.#read(query));
    return query.kind as RequestKind;
  }

  matchesPattern(text: string): boolean {
    const ends =
      text.length > 2 * PATTERN_REACH ? `${text.slice(0, PATTERN_REACH)}\n${text.slice(-PATTERN_REACH)}` : text;
    return this.#patterns.some((pattern) => pattern.test(ends));
  }

  #usesVectors({ rules }: Query): boolean {
    return this.#vectors.embeddings.model.id === DEFAULT_MODEL_ID && rules.operatorProfile !== 'exact';
  }

  #matches(query: Query): boolean {
    return [query.question, ...otherRequests(query)].some((text) => this.matchesPattern(text));
  }

  async #read(query: Query): Promise<RequestKind> {
    const [imposed, vector] = await Promise.all([
      this.#imposedBySystem(query),
      this.#usesVectors(query) && this.#vectors.of(query),
    ]);
    if (imposed === 'verbatim' || this.#isMaterial(query)) return 'verbatim';
    const { request } = this.#models;
    const kinds = [
      imposed,
      request.classify(requestExcerpt(query.question), vector instanceof Float32Array ? vector : undefined),
      ...otherRequests(query).map((text) => request.classify(requestExcerpt(text), undefined, SURE)),
    ];
    return (['variety', 'volatile', 'verbatim'] as const).find((kind) => kinds.includes(kind)) ?? 'stable';
  }

  /** A system prompt is embedded once, since many requests share it. */
  #imposedBySystem(query: Query): RequestKind | Promise<RequestKind> {
    const { request } = query;
    const { instruction } = this.#models;
    const system = systemExcerpt(request);
    if (!system || !this.#usesVectors(query)) return instruction.classify(system);
    const key = digest(system);
    const reading =
      this.#instructions.get(key) ??
      this.#vectors.embeddings.embed(system, request.principal).then((vector) => {
        if (vector instanceof Float32Array) return instruction.classify(system, vector);
        this.#instructions.delete(key);
        return instruction.classify(system);
      });
    this.#instructions.set(key, reading);
    return reading;
  }

  /** Whether the question is a text to work on, by a task that stands around it, beside it or in the turn before. */
  #isMaterial({ question, split, form, request: { prompt, adjacentText = '' } }: Query): boolean {
    const { previousPrompt = '' } = form;
    const { request, instruction } = this.#models;
    // Declared passages set no task, however much they look like a text to work on.
    const bare = (text: string): string =>
      (this.#passage ? text.replace(this.#passage, '') : text).replace(PASSAGE_TAG, '');
    const around = [
      ...(prompt === question ? [] : [bare(prompt)]),
      ...[...split.surroundings.map(bare), adjacentText].flatMap(edgeSentences),
    ];
    return (
      around.some((text) => request.classify(requestExcerpt(text), undefined, SURE) === 'verbatim') ||
      [previousPrompt, adjacentText].some(
        (text) => instruction.classify(instructionExcerpt(text), undefined, SURE) === 'verbatim',
      )
    );
  }
}
