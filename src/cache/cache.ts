import { z } from 'zod';
import { Broadcast } from '../core/broadcast.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import { toJson } from '../core/json.js';
import { parse } from '../core/parse.js';
import type { Reason, Status } from '../core/reasons.js';
import { type Answer, NO_ANSWER } from '../core/request.js';
import type { Engine, Health } from './engine.js';
import type { Candidate } from './entries.js';
import { explainPair, type PairExplanation } from './explain.js';
import { type CacheRequest, type InvalidationFilter, invalidate, readRequest } from './library-request.js';
import type { Hit } from './pipeline.js';
import type { Query } from './query.js';
import type { CallControls, Fetching, Resolves } from './resolver.js';
import type { Counts } from './tally.js';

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

/** A request field that keeps requests in separate scopes. */
export interface ScopeSplit {
  field: string;
  /** The misses that it was found behind, and how many of those asked a question that had been asked before. */
  misses: number;
  repeats: number;
  advice: string;
  /** For a system prompt: two values of the part that changes, and the options that would take it out of scope. */
  examples?: [string, string] | undefined;
  setting?: { variables: Record<string, string> } | undefined;
}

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
  /** Returns how many entries it deleted. */
  invalidate(filter: InvalidationFilter): Promise<number>;
  stats(): Stats;
  close(): Promise<void>;
}

type Watched = Resolves & { scopeSplits(): ScopeSplit[] };

type Decided = { id: string } & (Hit | { status: Status; reason: Reason; refused?: Candidate | undefined });

function outcomeOf(decided: Decided): Outcome {
  const { id, status, reason } = decided;
  if ('entry' in decided) return { status, reason, similarity: decided.similarity, id, entryId: decided.entry.id };
  return { status, reason, similarity: decided.refused?.similarity, id };
}

async function* replay<Chunk>(chunks: Chunk[]): AsyncGenerator<Chunk> {
  yield* chunks;
}

/** One caller's view of a shared stream. Each chunk travels as JSON, so no caller can change another's. */
function watch<Chunk>({ live, answer, leave }: Fetching<Broadcast<() => Chunk>>): AsyncIterableIterator<Chunk> {
  const reader = live.read();
  const stop = async (): Promise<IteratorResult<Chunk>> => {
    leave();
    await reader.return?.();
    return { done: true, value: undefined };
  };
  const next = async (): Promise<IteratorResult<Chunk>> => {
    try {
      const step = await reader.next();
      if (!step.done) return { done: false, value: step.value() };
      await answer;
      return step;
    } catch (error) {
      await stop();
      throw error;
    }
  };
  const stream: AsyncIterableIterator<Chunk> = { next, return: stop, [Symbol.asyncIterator]: () => stream };
  return stream;
}

/** The library's face of an engine. */
export class EngineCache implements AnswerMethods {
  readonly #engine: Engine;
  readonly #resolver: Watched;
  readonly #close: () => Promise<void>;
  #closing: Promise<void> | undefined;
  #warnedOfValue = false;

  constructor({ engine, resolver, close }: { engine: Engine; resolver: Watched; close(): Promise<void> }) {
    this.#close = close;
    this.#engine = engine;
    this.#resolver = resolver;
  }

  async wrap<Value>(request: CacheRequest<Value>, produce: Produce<Value>): Promise<Outcome & { value: Value }> {
    const query = this.#query(request, 'value', produce);
    const resolution = await this.#resolver.resolve(query, this.#engine.answers, ({ signal }) => {
      const live = (async () => produce(signal))();
      return { live, answer: live.then((value) => this.#answerOf(request, query, value, this.#serialise(value))) };
    });
    if (resolution.status === 'HIT') return { value: JSON.parse(resolution.entry.payload), ...outcomeOf(resolution) };
    const { payload } = await resolution.answer;
    const copied = resolution.status === 'COALESCED' && payload !== undefined;
    return { value: copied ? JSON.parse(payload) : await resolution.live, ...outcomeOf(resolution) };
  }

  async wrapStream<Chunk>(
    request: CacheRequest<Chunk[]>,
    produce: Produce<AsyncIterable<Chunk>>,
  ): Promise<Outcome & { stream: AsyncIterable<Chunk> }> {
    const query = this.#query(request, 'stream', produce);
    const resolution = await this.#resolver.resolve(query, this.#engine.answers, (controls) => {
      const live = new Broadcast<() => Chunk>(this.#engine.settings.maxStreamBytes);
      const answer = this.#pump(request, query, produce, live, controls);
      answer.then(
        () => live.end(),
        (error) => live.fail(error),
      );
      return { live, answer };
    });
    const stream =
      resolution.status === 'HIT' ? replay<Chunk>(JSON.parse(resolution.entry.payload)) : watch(resolution);
    return { stream, ...outcomeOf(resolution) };
  }

  async lookup<Value>(request: CacheRequest<Value>): Promise<LookupResult<Value>> {
    const decision = await this.#resolver.lookup(this.#query(request, 'value'), this.#engine.answers);
    const outcome = outcomeOf(decision);
    if (decision.status !== 'HIT') return { ...outcome, status: decision.status };
    return { ...outcome, status: 'HIT', value: JSON.parse(decision.entry.payload) };
  }

  async set<Value>(request: CacheRequest<Value>, value: Value): Promise<boolean> {
    const { answers, entries } = this.#engine;
    const query = this.#query(request, 'value');
    const admission = { epoch: await entries.beginWrite() };
    const answer = await this.#answerOf(request, query, value, toJson(value));
    return (await this.#resolver.admit(query, answers, answer, admission)) !== undefined;
  }

  async explain(a: string, b: string): Promise<PairExplanation> {
    this.#checkOpen();
    parse(z.object({ a: z.string(), b: z.string() }), { a, b }, 'INVALID_REQUEST', 'prompts');
    return explainPair(this.#engine, a, b);
  }

  async invalidate(filter: InvalidationFilter): Promise<number> {
    this.#checkOpen();
    return invalidate(this.#engine.entries, filter);
  }

  stats(): Stats {
    const { entries, tally } = this.#engine;
    const { requests, reasons, upstreamCalls } = structuredClone(tally.counts);
    const [health, scopeSplits] = [this.#engine.health(), this.#resolver.scopeSplits()];
    return { entries: entries.catalog.size, requests, reasons, upstreamCalls, health, scopeSplits };
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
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
    try {
      return {
        ...(payload !== undefined && query.request.readStored?.(payload)),
        payload,
        storable: payload !== undefined && (!request.shouldStore || (await request.shouldStore(value))),
      };
    } catch (error) {
      // The value has been paid for, so the caller still gets it.
      this.#engine.notify(`shouldStore threw, so the value was not stored: ${messageOf(error)}`);
      return { payload, storable: false };
    }
  }

  #serialise(value: unknown): string | undefined {
    try {
      return toJson(value);
    } catch (error) {
      if (!this.#warnedOfValue) this.#engine.notify(`a value was returned but not stored: ${messageOf(error)}`);
      this.#warnedOfValue = true;
      return undefined;
    }
  }

  #query(request: unknown, form: 'value' | 'stream', produce: unknown = () => {}): Query {
    this.#checkOpen();
    if (typeof produce !== 'function')
      throw new VetocacheError('INVALID_REQUEST', 'expected a function to call on a miss');
    return this.#engine.query(readRequest(request, form, this.#engine.embeddings.model.dimensions));
  }

  #checkOpen(): void {
    if (this.#closing) throw new VetocacheError('CLOSED', 'the cache is closed');
  }
}
