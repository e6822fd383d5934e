import { randomUUID } from 'node:crypto';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { CallControls, NoHit } from '../cache/decision.js';
import type { Query } from '../cache/query.js';
import { type SharedTerms, SingleFlight } from '../cache/single-flight.js';
import type { Entry } from '../core/entry.js';
import { digest } from '../core/keys.js';
import type { Reason } from '../core/reasons.js';
import { embeddingPolicy } from '../policies/embeddings.js';
import { type Embedded, type Input, responseText } from '../protocols/embeddings.js';
import { openai } from '../protocols/vendor.js';
import type { Visit } from './access.js';
import type { ProxyContext } from './context.js';
import { withoutCors } from './cors.js';
import { Batch } from './embeddings-batch.js';
import { counted, type Fetched, readFetched } from './embeddings-call.js';
import { HttpError } from './errors.js';
import type { Exchange } from './exchange.js';
import { ageHeader, cacheHeaders, type Decided, setHeaders } from './headers.js';
import { type Hold, overloaded } from './intake.js';
import { noteBypass } from './passthrough.js';
import { bulkTurn, inSlices, SLICE_LENGTH } from './slices.js';
import { traceUpstreamCall } from './spans.js';
import { askUpstream, type UpstreamReply } from './upstream-reply.js';
import { upstreamFailure } from './upstreams.js';
import { end, write, writeAll } from './writing.js';

/** What one input takes on the heap while its request is under way, beside its text. */
const INPUT_HEAP_BYTES = 400;

/** A stored embedding, held outside the heap until it is sent. */
type Found = Pick<Entry, 'createdAt' | 'usage'> & { payload: Buffer };

interface Lookup {
  /** The exact key of each input. */
  keys: string[];
  found: Map<string, Found>;
  /** The first input's that was not found. */
  miss: NoHit | undefined;
}

async function send(response: ServerResponse, headers: OutgoingHttpHeaders, pieces: Iterable<string>): Promise<void> {
  response.writeHead(200, { ...headers, 'content-type': 'application/json' });
  let written = 0;
  for (const piece of pieces) {
    await write(response, piece);
    if (response.destroyed) return;
    if (++written % SLICE_LENGTH === 0) await bulkTurn();
  }
  end(response);
}

/** Lets go of each chunk as it is passed on. */
async function* drained({ chunks, unread }: Fetched, hold: Hold): AsyncGenerator<Buffer> {
  for (let chunk = chunks.shift(); chunk; chunk = chunks.shift()) yield chunk;
  hold.release();
  if (unread) yield* unread;
}

/** `/v1/embeddings`. Each input is its own entry, served on an exact repeat only, and upstream gets the rest. */
export class EmbeddingsRoute {
  readonly #context: ProxyContext;
  readonly #flights = new SingleFlight<Fetched>();
  /** The memory that each call's reply takes, which all who share the call have in common. */
  readonly #holds = new WeakMap<Promise<Fetched>, Hold>();

  constructor(context: ProxyContext) {
    this.#context = context;
  }

  async serve(exchange: Exchange): Promise<void> {
    const bytes = await this.#context.intake.readBody(exchange.request, exchange.response);
    const unanswered = await this.#answer(exchange, bytes);
    if (unanswered) await this.#streamThrough(unanswered, bytes);
  }

  /** Returns the visit, if upstream must be given the request as it came. */
  async #answer(exchange: Exchange, bytes: Buffer): Promise<Visit | undefined> {
    const context = this.#context;
    const { access, intake } = context;
    const parsed = await context.parser.run('embeddingsRequest', { bytes });
    if ('invalid' in parsed) throw new HttpError(400, 'invalid_json', parsed.invalid);

    const { model, reading } = parsed;
    exchange.model = model || exchange.deployment;
    const upstream = exchange.upstream ?? context.upstreams.choose(openai, exchange.deployment ?? model);
    const visit = { exchange, upstream, credential: access.credentials.of(exchange.keyedHeaders, upstream) };
    const bypass = (reason: Reason): Visit => {
      noteBypass(context, exchange, reason);
      return visit;
    };
    if (context.settings.mode === 'shadow') return bypass('shadow');
    if ('bypass' in reading) return bypass(reading.bypass);
    const batch = new Batch(context, visit, model, reading);
    const first = batch.first();
    if (typeof first === 'string') return bypass(first);

    const forKeys = intake.holdFor(exchange.response, 'request');
    const forHits = intake.holdFor(exchange.response, 'reply');
    try {
      if (!forKeys.take(0, reading.inputs.length * INPUT_HEAP_BYTES)) throw overloaded('maxBufferedBytes');
      if (access.isRejected(visit)) return bypass('credential_rejected');
      const lookup = await this.#lookUp(batch, forHits);
      if (!lookup) return bypass('overloaded');
      // With a miss among the inputs, upstream sees the key anyway.
      if (!lookup.miss && access.needsCheck(visit)) await access.check(visit);
      if (access.isRejected(visit)) return bypass('credential_rejected');
      return (await this.#complete(batch, first, lookup)) ? undefined : visit;
    } finally {
      forKeys.release();
      forHits.release();
    }
  }

  /** Nothing, if there is no room to hold what is found. */
  async #lookUp(batch: Batch, hold: Hold): Promise<Lookup | undefined> {
    const { cache } = this.#context.service;
    const found = new Map<string, Found>();
    let miss: NoHit | undefined;
    let room = true;
    const keys = await inSlices(batch.reading.inputs, async (_input, position) => {
      if (!room) return '';
      const query = batch.queryAt(position);
      const decision = await cache.find(query, embeddingPolicy);
      if (decision.status !== 'HIT') miss ??= decision;
      else if (room && hold.take(decision.entry.payload.length)) {
        const { payload, createdAt, usage } = decision.entry;
        found.set(query.exactKey, { payload: Buffer.from(payload), createdAt, usage });
      } else {
        room = false;
        found.clear();
        hold.release();
      }
      return query.exactKey;
    });
    // Where the inputs bear on each other, upstream must see them all again.
    if (miss && batch.reading.batch !== undefined) found.clear();
    return room ? { keys, found, miss } : undefined;
  }

  /** Fetches what is missing, and answers. Returns false if upstream must be given the whole request after all. */
  async #complete(batch: Batch, first: Query, { keys, found, miss }: Lookup): Promise<boolean> {
    const { visit, reading } = batch;
    const { response, request } = visit.exchange;
    const { access, service } = this.#context;
    const { tally } = service;
    const hits = keys.flatMap((key) => found.get(key) ?? []);
    const parts = new Map<string, () => Embedded>();
    for (const [key, { payload }] of found) parts.set(key, () => JSON.parse(payload.toString()));
    let headers: OutgoingHttpHeaders;

    if (!miss) {
      tally.count('HIT', 'exact');
      const age = ageHeader(Math.min(...hits.map(({ createdAt }) => createdAt)));
      visit.exchange.hit = { id: randomUUID(), status: 'HIT', reason: 'exact', similarity: 1 };
      headers = { ...cacheHeaders(visit.exchange.hit), ...access.corsHeaders(visit), age };
    } else if (found.size === 0 && (first.request.noStore || miss.reason === 'store_unavailable')) {
      this.#note(response, miss);
      return false;
    } else {
      const missing = new Map(keys.flatMap((key, position) => (found.has(key) ? [] : [[key, position] as const])));
      const { result, leader, hold } = this.#share(batch, first, missing, miss);
      const fetched = await result;
      const whole = missing.size === keys.length;
      if (fetched.unread) {
        if (leader && whole) await this.#pass(response, fetched, drained(fetched, hold));
        else if (leader) fetched.unread.destroy();
        return leader && whole;
      }
      if (!fetched.parts) {
        // A reply to part of a batch that cannot be merged would mislead: an error, for one, names inputs by position.
        if (!whole && [200, 400].includes(fetched.status)) return false;
        end(response.writeHead(fetched.status, fetched.headers), Buffer.concat(fetched.chunks));
        return true;
      }
      for (const [at, key] of [...missing.keys()].entries()) parts.set(key, fetched.parts[at] as () => Embedded);
      const foreign = !leader && request.headers.origin !== undefined;
      if (foreign && !access.corsHeaders(visit)) await access.check(visit);
      headers = foreign ? { ...withoutCors(fetched.headers), ...access.corsHeaders(visit) } : fetched.headers;
    }
    if (hits.length > 0) {
      const inputTokens = hits.reduce((sum, { usage }) => sum + (usage?.inputTokens ?? 0), 0);
      const usage = inputTokens > 0 ? { inputTokens, outputTokens: 0 } : undefined;
      tally.saved(usage);
      service.journal.savings.saved(first.request.model, usage);
    }
    const inOrder = keys.map((key) => parts.get(key) as () => Embedded);
    await send(response, headers, responseText(inOrder, reading.base64));
    return true;
  }

  /** Fetches the missing inputs, given by key and position, in one call with any other request that lacks the very same. */
  #share(
    batch: Batch,
    first: Query,
    missing: Map<string, number>,
    miss: NoHit,
  ): { result: Promise<Fetched>; leader: boolean; hold: Hold } {
    const { settings, service, intake } = this.#context;
    const { response } = batch.visit.exchange;
    const { noCache, noStore, tags } = first.request;
    const alike = [[...missing.keys()], noStore, tags, service.entries.invalidations];
    const key = settings.singleFlight && !noCache ? digest(JSON.stringify(alike)) : undefined;
    const own = intake.hold('reply');
    const { result, leader, leave } = this.#flights.join(key, first.ttl, (controls, terms) => {
      // The signal fires when the last caller's response has ended.
      controls.signal.addEventListener('abort', own.release);
      return this.#fetch(batch, [...missing.values()], own, terms, controls).finally(() => {
        if (controls.signal.aborted) own.release();
      });
    });
    const hold = this.#holds.get(result) ?? own;
    this.#holds.set(result, hold);
    this.#note(response, leader ? miss : { status: 'COALESCED', reason: 'in_flight' });
    if (response.destroyed) leave();
    else response.on('close', leave);
    return { result, leader, hold };
  }

  async #fetch(
    batch: Batch,
    positions: number[],
    hold: Hold,
    terms: SharedTerms,
    controls: CallControls,
  ): Promise<Fetched> {
    const { visit, reading } = batch;
    const { cache, entries, tally } = this.#context.service;
    const ticket = await entries.beginWrite();
    const inputs = positions.map((position) => reading.inputs[position] as Input);
    const asked = Buffer.from(JSON.stringify({ ...reading.fields, input: reading.single ? inputs[0] : inputs }));
    const reply = await this.#ask(visit, asked, controls.signal);
    const fetched = await readFetched(reply, inputs, hold).catch((cause) => {
      throw upstreamFailure(visit.upstream, cause);
    });
    // From here on the lifetime is fixed.
    controls.closeToJoiners();
    await inSlices(fetched.parts ?? [], (read, at) => {
      const part = read();
      const query = batch.queryAt(positions[at] as number);
      query.request.ttl = terms.ttl;
      const usage = { inputTokens: part.tokens, outputTokens: 0 };
      tally.spent(usage);
      return cache.admit(query, embeddingPolicy, { payload: JSON.stringify(part), storable: true, usage }, ticket);
    });
    return fetched;
  }

  /** Nothing of the reply is held, or stored. */
  async #streamThrough(visit: Visit, bytes: Buffer): Promise<void> {
    const { response } = visit.exchange;
    if (response.destroyed) return;
    const abort = new AbortController();
    response.on('close', () => abort.abort());
    const reply = await this.#ask(visit, bytes, abort.signal);
    await this.#pass(response, reply, reply.body);
  }

  #ask(visit: Visit, body: Buffer, signal: AbortSignal): Promise<UpstreamReply> {
    this.#context.service.tally.calledUpstream();
    const asking = askUpstream(this.#context, visit, body, signal);
    traceUpstreamCall('embeddings', openai, visit, () => asking);
    return asking;
  }

  #pass(
    response: ServerResponse,
    head: Pick<Fetched, 'status' | 'headers'>,
    body: AsyncIterable<Buffer>,
  ): Promise<void> {
    const { tally } = this.#context.service;
    response.writeHead(head.status, head.headers);
    return writeAll(
      response,
      counted(body, (inputTokens) => tally.spent({ inputTokens, outputTokens: 0 })),
    );
  }

  #note(response: ServerResponse, { status, reason }: Pick<Decided, 'status' | 'reason'>): void {
    this.#context.service.tally.count(status, reason);
    setHeaders(response, cacheHeaders({ id: randomUUID(), status, reason }));
  }
}
