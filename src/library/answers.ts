import { z } from 'zod';
import type { ScopeSplit } from '../audit/scope-splits.js';
import type { Counts } from '../audit/tally.js';
import type { CallControls, Decision } from '../cache/decision.js';
import type { Query } from '../cache/query.js';
import { Broadcast } from '../core/broadcast.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import { toJson } from '../core/json.js';
import { parse } from '../core/parse.js';
import type { Reason, Status } from '../core/reasons.js';
import { type Answer, NO_ANSWER } from '../core/request.js';
import type { Health, Service } from '../service.js';
import { explainPair, type PairExplanation } from './explain.js';
import { type InvalidationFilter, invalidate } from './invalidate.js';
import { type CacheRequest, readRequest } from './request.js';
import { follow, watch } from './shared-stream.js';
import { callsTool } from './value.js';

export interface Outcome {
  status: Status;
  reason: Reason;
  /** Of the entry served, or of the candidate refused. */
  similarity: number | undefined;
  /** Names this decision. */
  id: string;
  /** On a hit, the entry served. */
  entryId?: string;
}

export type LookupResult<Value> =
  (Outcome & { status: 'HIT'; value: Value }) | (Outcome & { status: 'MISS' | 'BYPASS'; value?: undefined });

export interface Stats extends Pick<Counts, 'requests' | 'reasons' | 'upstreamCalls'> {
  entries: number;
  health: Health;
  /** Why requests may be missing, the costliest cause first. */
  scopeSplits: ScopeSplit[];
}

type Produce<Result> = (signal: AbortSignal) => Result | Promise<Result>;

export interface AnswerMethods {
  /** Serves the request from the cache, or calls `produce` and stores its value, which must be JSON. */
  wrap<Value>(request: CacheRequest<Value>, produce: Produce<Value>): Promise<Outcome & { value: Value }>;
  /** The same for a stream of JSON chunks. They are passed on as they come, and stored once the stream has ended. */
  wrapStream<Chunk>(
    request: CacheRequest<Chunk[]>,
    produce: Produce<AsyncIterable<Chunk>>,
  ): Promise<Outcome & { stream: AsyncIterable<Chunk> }>;
  lookup<Value = unknown>(request: CacheRequest<Value>): Promise<LookupResult<Value>>;
  /** Says whether the value was stored. A volatile question's is not, for one. */
  set<Value>(request: CacheRequest<Value>, value: Value): Promise<boolean>;
  /** Would the answer to `a` be served for `b`, and why? */
  explain(a: string, b: string): Promise<PairExplanation>;
  /** Returns how many entries it deleted. `onNotice` hears of older entries that may be an erased user's. */
  invalidate(filter: InvalidationFilter): Promise<number>;
  stats(): Stats;
  close(): Promise<void>;
}

export function outcomeOf(decided: { id: string } & Decision): Outcome {
  const { id, status, reason } = decided;
  if (decided.status === 'HIT')
    return { status, reason, similarity: decided.similarity, id, entryId: decided.entry.id };
  return { status, reason, similarity: decided.refused?.similarity, id };
}

/** For a caller who has waited for a shared call, and may not have what came of it. */
export async function askAlone<Value>(
  { id }: { id: string },
  ask: Produce<Value>,
): Promise<Outcome & { value: Value }> {
  const value = await ask(new AbortController().signal);
  return { value, status: 'BYPASS', reason: 'side_effect', similarity: undefined, id };
}

async function* replay<Chunk>(chunks: Chunk[]): AsyncGenerator<Chunk> {
  yield* chunks;
}

/** The library's methods for answers. */
export class LibraryAnswers implements AnswerMethods {
  readonly #service: Service;
  #closing: Promise<void> | undefined;
  #warnedOfValue = false;

  constructor(service: Service) {
    this.#service = service;
  }

  async wrap<Value>(request: CacheRequest<Value>, produce: Produce<Value>): Promise<Outcome & { value: Value }> {
    const query = this.#query(request, 'value', produce);
    const resolution = await this.#service.cache.resolve(query, this.#service.answers, ({ signal }) => {
      const live = (async () => produce(signal))();
      return { live, answer: live.then((value) => this.#answerOf(request, query, value, this.#serialise(value))) };
    });
    if (resolution.status === 'HIT') return { value: JSON.parse(resolution.entry.payload), ...outcomeOf(resolution) };
    const { payload, toolCalls } = await resolution.answer;
    // Two callers must not both execute one refund.
    if (resolution.status === 'COALESCED' && (toolCalls?.length || callsTool(await resolution.live)))
      return askAlone(resolution, produce);
    const copied = resolution.status === 'COALESCED' && payload !== undefined;
    return { value: copied ? JSON.parse(payload) : await resolution.live, ...outcomeOf(resolution) };
  }

  async wrapStream<Chunk>(
    request: CacheRequest<Chunk[]>,
    produce: Produce<AsyncIterable<Chunk>>,
  ): Promise<Outcome & { stream: AsyncIterable<Chunk> }> {
    const query = this.#query(request, 'stream', produce);
    const resolution = await this.#service.cache.resolve(query, this.#service.answers, (controls) => {
      const live = new Broadcast<() => Chunk>(this.#service.settings.maxStreamBytes, controls.handedOver);
      const answer = this.#pump(request, query, produce, live, controls);
      answer.then(
        () => live.end(),
        (error) => live.fail(error),
      );
      return { live, answer };
    });
    const outcome = outcomeOf(resolution);
    if (resolution.status === 'HIT') return { stream: replay<Chunk>(JSON.parse(resolution.entry.payload)), ...outcome };
    return { stream: resolution.status === 'COALESCED' ? follow(resolution, produce) : watch(resolution), ...outcome };
  }

  async lookup<Value>(request: CacheRequest<Value>): Promise<LookupResult<Value>> {
    const decision = await this.#service.cache.lookup(this.#query(request, 'value'), this.#service.answers);
    const outcome = outcomeOf(decision);
    if (decision.status !== 'HIT') return { ...outcome, status: decision.status as 'MISS' | 'BYPASS' };
    return { ...outcome, status: 'HIT', value: JSON.parse(decision.entry.payload) };
  }

  async set<Value>(request: CacheRequest<Value>, value: Value): Promise<boolean> {
    const { answers, entries } = this.#service;
    const query = this.#query(request, 'value');
    const ticket = await entries.beginWrite();
    const answer = await this.#answerOf(request, query, value, toJson(value));
    return (await this.#service.cache.admit(query, answers, answer, ticket)) !== undefined;
  }

  async explain(a: string, b: string): Promise<PairExplanation> {
    this.#checkOpen();
    parse(z.object({ a: z.string(), b: z.string() }), { a, b }, 'INVALID_REQUEST', 'prompts');
    return explainPair(this.#service, a, b);
  }

  async invalidate(filter: InvalidationFilter): Promise<number> {
    this.#checkOpen();
    const { deleted, advice } = await invalidate(this.#service.entries, filter);
    if (advice) this.#service.notify(advice);
    return deleted;
  }

  stats(): Stats {
    const { entries, tally } = this.#service;
    const { requests, reasons, upstreamCalls } = structuredClone(tally.counts);
    const [health, scopeSplits] = [this.#service.health(), this.#service.journal.splits.list()];
    return { entries: entries.size, requests, reasons, upstreamCalls, health, scopeSplits };
  }

  close(): Promise<void> {
    this.#closing ??= this.#service.close();
    return this.#closing;
  }

  async #pump<Chunk>(
    request: CacheRequest<Chunk[]>,
    query: Query,
    produce: Produce<AsyncIterable<Chunk>>,
    live: Broadcast<() => Chunk>,
    { signal, closeToJoiners }: CallControls,
  ): Promise<Answer> {
    let kept: string[] | undefined = [];
    for await (const chunk of await produce(signal)) {
      if (signal.aborted) break;
      const json = this.#serialise(chunk);
      await live.push(json === undefined ? () => chunk : () => JSON.parse(json), json?.length ?? 1);
      if (!live.whole) closeToJoiners();
      if (json === undefined || !live.whole) kept = undefined;
      else kept?.push(json);
    }
    // Some sources end quietly when aborted, which looks like a finished answer.
    if (!kept?.length || signal.aborted) return NO_ANSWER;
    const payload = `[${kept.join()}]`;
    const chunks: Chunk[] = JSON.parse(payload);
    const answer = await this.#answerOf(request, query, chunks, payload);
    // A variable's value may be split across chunks.
    return chunks.every((chunk) => typeof chunk === 'string') ? { ...answer, content: chunks.join('') } : answer;
  }

  async #answerOf<Value>(
    request: CacheRequest<Value>,
    query: Query,
    value: Value,
    payload: string | undefined,
  ): Promise<Answer> {
    if (payload === undefined) return NO_ANSWER;
    const answer = { storable: true, ...query.request.readStored?.(payload), payload };
    try {
      const wanted = !request.shouldStore || (await request.shouldStore(value));
      return { ...answer, storable: answer.storable && wanted };
    } catch (error) {
      // The value has been paid for, so the caller still gets it.
      this.#service.notify(`shouldStore threw, so the value was not stored: ${messageOf(error)}`);
      return { ...answer, storable: false };
    }
  }

  #serialise(value: unknown): string | undefined {
    try {
      return toJson(value);
    } catch (error) {
      if (!this.#warnedOfValue) this.#service.notify(`a value was returned but not stored: ${messageOf(error)}`);
      this.#warnedOfValue = true;
      return undefined;
    }
  }

  #query(request: unknown, form: 'value' | 'stream', produce: unknown = () => {}): Query {
    this.#checkOpen();
    if (typeof produce !== 'function')
      throw new VetocacheError('INVALID_REQUEST', 'expected a function to call on a miss');
    return this.#service.query(readRequest(request, form, this.#service.embeddings.model.dimensions));
  }

  #checkOpen(): void {
    if (this.#closing) throw new VetocacheError('CLOSED', 'the cache is closed');
  }
}
