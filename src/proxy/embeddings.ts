import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Flights } from '../cache/flights.js';
import type { Decision, NoHit } from '../cache/pipeline.js';
import type { Policy } from '../cache/policy.js';
import { digest, type Query } from '../cache/query.js';
import { type EmbeddingsReading, type Input, responseText } from '../protocols/embeddings.js';
import { openai } from '../protocols/vendor.js';
import { type Asked, queriesFor } from './cacheable.js';
import type { Exchange, ProxyContext } from './context.js';
import { write } from './delivery.js';
import { HttpError } from './errors.js';
import { ageHeader, cacheHeaders, setHeaders } from './headers.js';
import { bypass, relay } from './passthrough.js';
import { joinChunks } from './shared-bytes.js';
import { askUpstream } from './upstream-reply.js';
import { type Upstream, upstreamFailure } from './upstreams.js';

/** A batch may hold 2,048 inputs. Other requests get a turn after each slice of this many. */
const SLICE_LENGTH = 32;

interface Wanted {
  input: Input;
  query: Query;
}

/** Upstream's reply, and its payloads by exact key if it holds one embedding for each input. */
interface Fetched {
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  payloads: Map<string, string> | undefined;
}

async function inSlices<Item, Result>(
  items: readonly Item[],
  work: (item: Item, at: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += SLICE_LENGTH) {
    if (start > 0) await nextTurn();
    const slice = items.slice(start, start + SLICE_LENGTH);
    results.push(...(await Promise.all(slice.map((item, at) => work(item, start + at)))));
  }
  return results;
}

function askedFor({ inputs, context }: EmbeddingsReading): Asked[] {
  return inputs.map((input) => ({ prompt: String(input), context: [typeof input, context], exactOnly: true }));
}

async function send(response: ServerResponse, headers: OutgoingHttpHeaders, pieces: Iterable<string>): Promise<void> {
  response.writeHead(200, { ...headers, 'content-type': 'application/json' });
  let written = 0;
  for (const piece of pieces) {
    await write(response, piece);
    if (++written % SLICE_LENGTH === 0) await nextTurn();
  }
  response.end();
}

/** `/v1/embeddings`. Each input is its own entry, served on an exact repeat only, and upstream gets the rest. */
export class EmbeddingsRoute {
  readonly #context: ProxyContext;
  readonly #flights = new Flights<Fetched>();
  readonly #policy: Policy;

  constructor(context: ProxyContext) {
    this.#context = context;
    this.#policy = {
      minSimilarity: 1,
      bypass: () => undefined,
      mayShare: () => true,
      exactOnly: () => 'cold',
      objection: (_query, entry) => (entry.kind === 'embedding' ? undefined : 'cold'),
      select: async () => ({ serve: false, reason: 'cold' }),
      terms: ({ request }) => ({ kind: 'embedding', ttl: request.ttl ?? context.settings.ttl, exactOnly: true }),
    };
  }

  async serve(exchange: Exchange): Promise<void> {
    const context = this.#context;
    const bytes = await context.intake.readBody(exchange.request, exchange.response);
    const parsed = await context.parser.run('embeddingsRequest', { bytes });
    if ('invalid' in parsed) throw new HttpError(400, 'invalid_json', parsed.invalid);

    const { model, reading } = parsed;
    const upstream = context.upstreams.choose(openai, exchange.deployment ?? model);
    if (context.settings.mode === 'shadow') return bypass(context, exchange, upstream, 'shadow', bytes);
    if ('bypass' in reading) return bypass(context, exchange, upstream, reading.bypass, bytes);
    const queries = queriesFor(context, exchange, upstream, {
      model,
      endUser: reading.endUser,
      asked: askedFor(reading),
    });
    if ('bypass' in queries) return bypass(context, exchange, upstream, queries.bypass, bytes);
    const wanted = reading.inputs.map((input, at) => ({ input, query: queries[at] as Query }));
    // A reply to part of a batch that cannot be merged would mislead: an error, for one, names inputs by position.
    if (!(await this.#answer(exchange, upstream, reading, wanted))) await relay(context, exchange, upstream, bytes);
  }

  /** Returns false if upstream must be given the whole request after all. */
  async #answer(
    exchange: Exchange,
    upstream: Upstream,
    reading: EmbeddingsReading,
    wanted: Wanted[],
  ): Promise<boolean> {
    const { response } = exchange;
    const { pipeline, tally } = this.#context.service.engine;
    const decisions: Decision[] = await inSlices(wanted, ({ query }) => pipeline.lookupExact(query, this.#policy));
    const hits = decisions.flatMap((decision) => (decision.status === 'HIT' ? decision.entry : []));
    const payloads = new Map(hits.map(({ exactKey, payload }) => [exactKey, payload]));
    const miss = decisions.find((decision): decision is NoHit => decision.status !== 'HIT');
    let headers: OutgoingHttpHeaders;

    if (miss) {
      const missing = new Map(wanted.map((one) => [one.query.exactKey, one]));
      for (const key of payloads.keys()) missing.delete(key);
      const fetched = await this.#share(exchange, upstream, reading, [...missing.values()], miss);
      if (!fetched.payloads) {
        if (missing.size < wanted.length && [200, 400].includes(fetched.status)) return false;
        response.writeHead(fetched.status, fetched.headers).end(fetched.bytes);
        return true;
      }
      for (const [key, payload] of fetched.payloads) payloads.set(key, payload);
      headers = fetched.headers;
    } else {
      tally.decided('HIT', 'exact');
      const age = ageHeader(Math.min(...hits.map(({ createdAt }) => createdAt)));
      headers = { ...cacheHeaders({ id: randomUUID(), status: 'HIT', reason: 'exact', similarity: 1 }), age };
    }
    for (const { usage } of hits) tally.saved(usage);
    const inOrder = wanted.map(({ query }) => payloads.get(query.exactKey) as string);
    await send(response, headers, responseText(inOrder, reading.base64));
    return true;
  }

  /** Fetches the missing inputs, in one call with any other request that lacks the very same. */
  #share(
    exchange: Exchange,
    upstream: Upstream,
    reading: EmbeddingsReading,
    missing: Wanted[],
    miss: NoHit,
  ): Promise<Fetched> {
    const { settings, service } = this.#context;
    const { noCache, noStore, tags } = (missing[0] as Wanted).query.request;
    const keys = missing.map(({ query }) => query.exactKey);
    const key = settings.singleFlight && !noCache ? digest(JSON.stringify([keys, noStore, tags])) : undefined;
    const seat = this.#flights.board(key, (signal, close) =>
      this.#fetch(exchange, upstream, reading, missing, signal).finally(close),
    );
    const { status, reason } = seat.leader ? miss : ({ status: 'COALESCED', reason: 'in_flight' } as const);
    service.engine.tally.decided(status, reason);
    setHeaders(exchange.response, cacheHeaders({ id: randomUUID(), status, reason }));
    exchange.response.on('close', seat.leave);
    return seat.result;
  }

  async #fetch(
    exchange: Exchange,
    upstream: Upstream,
    reading: EmbeddingsReading,
    missing: Wanted[],
    signal: AbortSignal,
  ): Promise<Fetched> {
    const { upstreams, parser, service } = this.#context;
    const { pipeline, entries, tally } = service.engine;
    const admission = { epoch: entries.epoch };
    const inputs = missing.map(({ input }) => input);
    const asked = Buffer.from(JSON.stringify({ ...reading.fields, input: reading.single ? inputs[0] : inputs }));
    tally.calledUpstream();
    const { status, headers, body } = await askUpstream(upstreams, upstream, exchange, asked, signal);
    const bytes = await body.toArray().then(joinChunks, (cause) => Promise.reject(upstreamFailure(upstream, cause)));
    const parts = status === 200 ? await parser.run('embeddingsResponse', { bytes, inputs }) : undefined;
    if (!parts) return { status, headers, bytes, payloads: undefined };

    const payloads = new Map<string, string>();
    await inSlices(parts, ({ payload, tokens }, at) => {
      const { query } = missing[at] as Wanted;
      const usage = { inputTokens: tokens, outputTokens: 0 };
      payloads.set(query.exactKey, payload);
      tally.spent(usage);
      return pipeline.admit(query, this.#policy, { payload, storable: true, usage }, admission);
    });
    return { status, headers, bytes, payloads };
  }
}
