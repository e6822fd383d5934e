import type { Embeddings } from '../models/embeddings.js';
import type { Observer } from './observer.js';
import type { Query, QuestionVector } from './query.js';

/** Gives each request's question to the embedder once, whatever comes of it. */
export class QuestionVectors {
  readonly embeddings: Embeddings;
  readonly #observer: Observer;
  /** By exact key, so that a burst of identical requests is embedded once. */
  readonly #underWay = new Map<string, Promise<QuestionVector>>();

  constructor(embeddings: Embeddings, observer: Observer) {
    this.embeddings = embeddings;
    this.#observer = observer;
  }

  async of(query: Query): Promise<QuestionVector> {
    query.vector ??= query.request.vector;
    if (query.vector) return query.vector;
    const { exactKey } = query;
    const embedding = this.#underWay.get(exactKey) ?? this.#embed(query).finally(() => this.#underWay.delete(exactKey));
    this.#underWay.set(exactKey, embedding);
    query.vector = await embedding;
    return query.vector;
  }

  async #embed(query: Query): Promise<QuestionVector> {
    const startedAt = performance.now();
    const vector = await this.embeddings.embed(query.question, query.request.principal);
    this.#observer.timed?.('embed', performance.now() - startedAt, query);
    return vector ?? 'cold';
  }
}
