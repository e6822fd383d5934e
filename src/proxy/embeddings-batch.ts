import type { Query } from '../cache/query.js';
import type { Reason } from '../core/reasons.js';
import type { EmbeddingsReading, Input } from '../protocols/embeddings.js';
import type { Visit } from './access.js';
import { type Asked, queriesFor } from './cacheable.js';
import type { ProxyContext } from './context.js';

/** The inputs of one request. A query is made when it is needed, since thousands of them would fill the heap. */
export class Batch {
  readonly visit: Visit;
  readonly reading: EmbeddingsReading;
  readonly #context: ProxyContext;
  readonly #model: string;

  constructor(context: ProxyContext, visit: Visit, model: string, reading: EmbeddingsReading) {
    this.#context = context;
    this.visit = visit;
    this.#model = model;
    this.reading = reading;
  }

  /** The first input's query. What keeps that one out of the cache keeps out them all. */
  first(): Query | Reason {
    const queries = this.#queriesFor(0);
    if ('bypass' in queries) return queries.bypass;
    const query = queries[0] as Query;
    return query.bypass ?? query;
  }

  /** Only once `first` has given a query. */
  queryAt(position: number): Query {
    return (this.#queriesFor(position) as Query[])[0] as Query;
  }

  #queriesFor(position: number): Query[] | { bypass: Reason } {
    const { inputs, context, batch, endUser } = this.reading;
    const input = inputs[position] as Input;
    const setting = batch === undefined ? [typeof input, context] : [typeof input, batch, position, context];
    const asked: Asked = { prompt: String(input), context: setting, exactOnly: true };
    const { exchange, upstream } = this.visit;
    return queriesFor(this.#context, exchange, upstream, { model: this.#model, endUser, asked: [asked] });
  }
}
