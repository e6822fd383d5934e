import { randomUUID } from 'node:crypto';
import type { Call, CallControls } from '../cache/decision.js';
import type { Query } from '../cache/query.js';
import type { Reason } from '../core/reasons.js';
import { consult } from '../policies/decisions/consult.js';
import type { Guide } from '../policies/decisions/guide.js';
import { withOriginalIds } from '../protocols/call-ids.js';
import { PROTOCOLS, type ProtocolName } from '../protocols/index.js';
import type { Protocol, View } from '../protocols/protocol.js';
import type { Visit } from './access.js';
import { queriesFor } from './cacheable.js';
import type { ProxyContext } from './context.js';
import { withoutCors } from './cors.js';
import { callsFor, guidedBody } from './decisions.js';
import { Delivery } from './delivery.js';
import { HttpError } from './errors.js';
import type { Exchange } from './exchange.js';
import { ageHeader, cacheHeaders, setHeaders } from './headers.js';
import { overloaded } from './intake.js';
import { noteItemsOfCall, noteItemsOfHit, readWithItems } from './item-references.js';
import { type LiveReply, startModelCall } from './model-call.js';
import type { WireReading } from './parsing.js';
import type { KeyedRequest } from './repeats.js';
import { LARGE_BODY_BYTES } from './shared-bytes.js';
import { traceUpstreamCall } from './spans.js';
import type { ModelReply } from './stream-usage.js';
import { askUpstream, type UpstreamReply } from './upstream-reply.js';
import { upstreamFailure } from './upstreams.js';

/** Hides nothing of a reply. */
const AS_IT_COMES: View = { stream: true, includeUsage: true };

type ModelCall = Call<Promise<LiveReply>>;

interface Target extends Visit {
  protocol: Protocol;
}

async function deliverOwn(delivery: Delivery, call: ModelCall): Promise<void> {
  const reply = await call.live;
  if ('bursts' in reply) await delivery.events(reply, call.answer);
  else await delivery.bytes(reply.bytes, reply.status, reply.headers, call.answer);
}

/** Delivers the reply to another caller's call, or returns why this caller needs a call of its own. */
async function deliverShared(
  { access }: ProxyContext,
  target: Target,
  { view, request: { tools: offered = [] } }: WireReading,
  call: ModelCall,
): Promise<Reason | undefined> {
  const { response, request } = target.exchange;
  const delivery = new Delivery(response, target.protocol, view);
  const reply = await call.live;
  const stream = 'bursts' in reply && view.stream ? reply : undefined;
  // The reply's own CORS headers are for its own caller's origin.
  const { origin } = request.headers;
  if (origin !== undefined && reply.status === 200 && !access.corsHeaders(target)) await access.check(target);
  const headers =
    origin === undefined ? { ...reply.headers } : { ...withoutCors(reply.headers), ...access.corsHeaders(target) };
  if ('bytes' in reply && reply.status !== 200) {
    await delivery.bytes(reply.bytes, reply.status, { ...reply.headers, ...access.corsHeaders(target) }, call.answer);
    return undefined;
  }
  if (stream && offered.length === 0) {
    return (await delivery.sharedEvents({ ...stream, headers }, call.answer, false)) ? undefined : 'side_effect';
  }
  const { payload, toolCalls = [] } = await call.answer;
  if (payload === undefined) return 'unsupported';
  // The call was shared because the tools on offer are harmless. Two callers must not both run any other.
  if (toolCalls.some(({ name }) => !offered.includes(name))) return 'side_effect';
  if (stream) await delivery.sharedEvents({ ...stream, headers }, call.answer, true);
  else delivery.replay(toolCalls.length > 0 ? delivery.withOwnIds(payload) : payload, headers);
  return undefined;
}

async function keyRequest(
  context: ProxyContext,
  api: ProtocolName,
  exchange: Exchange,
  bytes: Buffer,
): Promise<KeyedRequest | (Pick<KeyedRequest, 'upstream' | 'credential'> & { bypass: Reason })> {
  // Whether usage is really asked for depends on the upstream, which the body has yet to name.
  const options = { requestStreamUsage: true, rewordStoredResponses: context.settings.rewordStoredResponses };
  const parsed = await context.parser.run('completionRequest', { bytes, api, options });
  if ('invalid' in parsed) throw new HttpError(400, 'invalid_json', parsed.invalid);

  const { model } = parsed;
  exchange.model = model || exchange.deployment;
  const upstream = exchange.upstream ?? context.upstreams.choose(PROTOCOLS[api].vendor, exchange.deployment ?? model);
  const reading =
    'bypass' in parsed.reading && parsed.reading.references
      ? await readWithItems(context, exchange, upstream, { bytes, api, options }, parsed.reading.references)
      : parsed.reading;
  const credential = context.access.credentials.of(exchange.keyedHeaders, upstream);
  if ('bypass' in reading) return { upstream, credential, bypass: reading.bypass };
  // A function cannot come from a worker.
  reading.request.readStored = (payload) => PROTOCOLS[api].inspect(JSON.parse(payload));
  const queries = queriesFor(context, exchange, upstream, {
    model,
    endUser: reading.endUser,
    asked: [reading.request],
  });
  if ('bypass' in queries) return { upstream, credential, bypass: queries.bypass };
  return { upstream, credential, reading, query: queries[0] as Query };
}

function callModel(
  { settings, intake }: ProxyContext,
  target: Target,
  controls: CallControls,
  ask: (signal: AbortSignal) => Promise<ModelReply>,
): ModelCall {
  const { protocol, upstream } = target;
  const failure = (cause: unknown): HttpError => upstreamFailure(upstream, cause);
  const call = startModelCall(
    { protocol, limitBytes: settings.maxStreamBytes, hold: intake.hold('reply'), ask, failure },
    controls,
  );
  traceUpstreamCall('chat', protocol.vendor, target, async () => {
    const [{ status }, { usage }] = await Promise.all([call.live, call.answer]);
    return { status, usage };
  });
  return call;
}

/** Asks upstream after a miss, for the stream's usage too where the client has not. */
async function askForEntry(
  context: ProxyContext,
  target: Target,
  { reading, query, bytes, guide }: KeyedRequest & { bytes: Uint8Array; guide: Guide | undefined },
  signal: AbortSignal,
): Promise<ModelReply> {
  const { upstream, protocol } = target;
  const ask = (withUsage: boolean): Promise<UpstreamReply> => {
    const whole = (withUsage && reading.upstreamBody) || bytes;
    return askUpstream(context, target, guide ? guidedBody(whole, protocol, guide) : whole, signal);
  };
  if (!upstream.requestStreamUsage || !reading.upstreamBody) {
    return { ...(await ask(false)), usageAsked: reading.view.includeUsage === true };
  }
  return context.streamUsage.ask(`${upstream.url} ${query.request.model}`, ask).catch((cause) => {
    throw upstreamFailure(upstream, cause);
  });
}

/** Sends the request on as it came. Its reply is still read, so that a stream that breaks off breaks visibly. */
async function serveUncached(context: ProxyContext, target: Target, body: Uint8Array, reason: Reason): Promise<void> {
  const { response } = target.exchange;
  const { tally } = context.service;
  if (response.destroyed) return;
  const abort = new AbortController();
  response.on('close', () => response.writableFinished || abort.abort());
  if (!response.headersSent) response.removeHeader('x-cache-similarity');
  setHeaders(response, cacheHeaders({ id: randomUUID(), status: 'BYPASS', reason }));
  tally.calledUpstream();
  const call = callModel(context, target, { signal: abort.signal, closeToJoiners() {} }, async (signal) => ({
    ...(await askUpstream(context, target, body, signal)),
    usageAsked: false,
  }));
  // The client hears of a failure through the reply.
  call.answer.then(
    ({ usage }) => tally.spent(usage),
    () => {},
  );
  const delivery = new Delivery(response, target.protocol, AS_IT_COMES);
  if (!response.headersSent) return deliverOwn(delivery, call);
  // The caller has the head of a shared stream, so only a stream can follow.
  const reply = await call.live.catch((error: unknown) => delivery.breakOff(error));
  if (reply && 'bursts' in reply) await delivery.events(reply, call.answer);
  else if (reply) delivery.breakOff(new Error(`the upstream answered ${reply.status}, and with no stream`));
}

function bypass(context: ProxyContext, target: Target, body: Uint8Array, reason: Reason): Promise<void> {
  context.service.tally.count('BYPASS', reason);
  return serveUncached(context, target, body, reason);
}

/** Serves one request to a model, on whichever API. */
export async function serveCompletion(context: ProxyContext, api: ProtocolName, exchange: Exchange): Promise<void> {
  const { service, repeats, metrics, access } = context;
  const { request, response } = exchange;
  const protocol = PROTOCOLS[api];
  const received = await context.intake.readBody(request, response);
  const bytes = api === 'responses' ? withOriginalIds(received) : received;
  const startedAt = performance.now();
  const fingerprint = repeats.fingerprint(exchange, bytes);
  const recalled = repeats.recall(fingerprint);
  const keyed = recalled ?? (await keyRequest(context, api, exchange, bytes));
  const target = { protocol, exchange, upstream: keyed.upstream, credential: keyed.credential };
  if ('bypass' in keyed) return bypass(context, target, bytes, keyed.bypass);

  const { reading, query } = keyed;
  exchange.model = query.request.model;
  // Only a hit needs a check, since a miss is checked by upstream itself. Where one is in sight, the check goes first.
  if (access.needsCheck(target) && (await service.entries.idOf(query.exactKey))) await access.check(target);
  if (access.isRejected(target)) return bypass(context, target, bytes, 'credential_rejected');

  const policy = service.agents.policyFor(query);
  const resolution = await service.cache.resolve(query, policy, (controls) =>
    consult({ query, policy, tally: service.tally, signal: controls.signal }, (guide) =>
      callModel(context, target, controls, (signal) =>
        askForEntry(context, target, { ...keyed, bytes, guide }, signal),
      ),
    ),
  );
  metrics.lookupSeconds.observe((performance.now() - startedAt) / 1000);

  const delivery = new Delivery(response, protocol, reading.view);
  if (resolution.status === 'HIT') {
    if (access.needsCheck(target)) await access.check(target);
    if (access.isRejected(target)) return bypass(context, target, bytes, 'credential_rejected');
    if (!recalled) repeats.remember(fingerprint, keyed, bytes.length);
    const { entry, toolCalls } = resolution;
    const { length } = entry.payload;
    if (length > LARGE_BODY_BYTES && !context.intake.holdFor(response, 'request').take(length)) {
      throw overloaded('maxBufferedBytes');
    }
    if (reading.view.heldByProvider) await noteItemsOfHit(context, keyed, entry);
    const headers = Object.assign(cacheHeaders(resolution), access.corsHeaders(target));
    headers.age = ageHeader(entry.createdAt);
    delivery.replay(toolCalls ? delivery.withOwnIds(callsFor(resolution, protocol)) : entry.payload, headers);
    exchange.hit = resolution;
    return;
  }
  if (response.destroyed) return resolution.leave();
  response.on('close', () => response.writableFinished || resolution.leave());
  setHeaders(response, cacheHeaders({ ...resolution, similarity: resolution.refused?.similarity }));
  if (reading.view.heldByProvider) resolution.answer = noteItemsOfCall(context, keyed, resolution.answer);
  if (resolution.status !== 'COALESCED') return deliverOwn(delivery, resolution);

  const refusal = await deliverShared(context, target, reading, resolution);
  if (!refusal) return;
  resolution.leave();
  await serveUncached(context, target, bytes, refusal);
}
