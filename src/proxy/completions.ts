import { randomUUID } from 'node:crypto';
import { consult } from '../agent/decisions/consult.js';
import type { Query } from '../cache/query.js';
import type { Call, CallControls } from '../cache/resolver.js';
import type { Reason } from '../core/reasons.js';
import { withOriginalIds } from '../protocols/call-ids.js';
import { PROTOCOLS, type ProtocolName } from '../protocols/index.js';
import type { Protocol, View } from '../protocols/protocol.js';
import { queriesFor } from './cacheable.js';
import type { Exchange, ProxyContext } from './context.js';
import { callsFor, guidedBody } from './decisions.js';
import { Delivery } from './delivery.js';
import { HttpError } from './errors.js';
import { ageHeader, cacheHeaders, setHeaders } from './headers.js';
import { type LiveReply, startModelCall } from './model-call.js';
import type { KeyedRequest } from './repeats.js';
import { askUpstream } from './upstream-reply.js';
import { type Upstream, upstreamFailure } from './upstreams.js';

/** Hides nothing of a reply. */
const AS_IT_COMES: View = { stream: true, includeUsage: true };

/** Returns false if the reply is another caller's, and cannot be put in the form that this one asked for. */
async function deliverCall(
  delivery: Delivery,
  view: View,
  call: Call<Promise<LiveReply>>,
  shared: boolean,
): Promise<boolean> {
  const reply = await call.live;
  if ('bursts' in reply && (view.stream || !shared)) {
    await delivery.events(reply.bursts, reply.headers, call.answer, shared);
  } else if ('bytes' in reply && (reply.status !== 200 || !shared)) {
    await delivery.bytes(reply.bytes, reply.status, reply.headers, call.answer);
  } else {
    const { payload, toolCalls } = await call.answer;
    if (payload === undefined) return false;
    delivery.replay(toolCalls?.length ? delivery.withOwnIds(payload) : payload, { ...reply.headers });
  }
  return true;
}

async function keyRequest(
  context: ProxyContext,
  api: ProtocolName,
  exchange: Exchange,
  bytes: Buffer,
): Promise<KeyedRequest | { upstream: Upstream; bypass: Reason }> {
  // Whether usage is really asked for depends on the upstream, which the body has yet to name.
  const options = { requestStreamUsage: true, rewordStoredResponses: context.settings.rewordStoredResponses };
  const parsed = await context.parser.run('completionRequest', { bytes, api, options });
  if ('invalid' in parsed) throw new HttpError(400, 'invalid_json', parsed.invalid);

  const { model, reading } = parsed;
  const upstream = context.upstreams.choose(PROTOCOLS[api].vendor, exchange.deployment ?? model);
  if ('bypass' in reading) return { upstream, bypass: reading.bypass };
  // A function cannot come from a worker.
  reading.request.readStored = (payload) => PROTOCOLS[api].inspect(JSON.parse(payload));
  const queries = queriesFor(context, exchange, upstream, {
    model,
    endUser: reading.endUser,
    asked: [reading.request],
  });
  return 'bypass' in queries ? { upstream, bypass: queries.bypass } : { upstream, reading, query: queries[0] as Query };
}

interface Target {
  protocol: Protocol;
  exchange: Exchange;
  upstream: Upstream;
}

function callModel(
  { settings, upstreams }: ProxyContext,
  { protocol, exchange, upstream }: Target,
  body: Uint8Array,
  controls: CallControls,
): Call<Promise<LiveReply>> {
  return startModelCall(
    {
      protocol,
      limitBytes: settings.maxStreamBytes,
      ask: (signal) => askUpstream(upstreams, upstream, exchange, body, signal),
      failure: (cause) => upstreamFailure(upstream, cause),
    },
    controls,
  );
}

/** Sends the request on as it came. Its reply is still read, so that a stream that breaks off breaks visibly. */
async function serveUncached(context: ProxyContext, target: Target, body: Uint8Array, reason: Reason): Promise<void> {
  const { response } = target.exchange;
  const { tally } = context.service.engine;
  if (response.destroyed) return;
  const abort = new AbortController();
  response.on('close', () => response.writableFinished || abort.abort());
  setHeaders(response, cacheHeaders({ id: randomUUID(), status: 'BYPASS', reason }));
  tally.calledUpstream();
  const call = callModel(context, target, body, { signal: abort.signal, closeToJoiners() {} });
  // The client hears of a failure through the reply.
  call.answer.then(
    ({ usage }) => tally.spent(usage),
    () => {},
  );
  await deliverCall(new Delivery(response, target.protocol, AS_IT_COMES), AS_IT_COMES, call, false);
}

/** Serves one request to a model, on whichever API. */
export async function serveCompletion(context: ProxyContext, api: ProtocolName, exchange: Exchange): Promise<void> {
  const { service, repeats, metrics } = context;
  const { request, response } = exchange;
  const protocol = PROTOCOLS[api];
  const received = await context.intake.readBody(request, response);
  const bytes = api === 'responses' ? withOriginalIds(received) : received;
  const startedAt = performance.now();
  const fingerprint = repeats.fingerprint(exchange, bytes);
  const recalled = repeats.recall(fingerprint);
  const keyed = recalled ?? (await keyRequest(context, api, exchange, bytes));
  const target = { protocol, exchange, upstream: keyed.upstream };
  if ('bypass' in keyed) {
    service.engine.tally.decided('BYPASS', keyed.bypass);
    return serveUncached(context, target, bytes, keyed.bypass);
  }

  const { upstream, reading, query } = keyed;
  const policy = service.agents.policyFor(query);
  const resolution = await service.resolver.resolve(query, policy, (controls) =>
    consult({ query, policy, tally: service.engine.tally, signal: controls.signal }, (guide) => {
      const whole = (upstream.requestStreamUsage && reading.upstreamBody) || bytes;
      return callModel(context, target, guide ? guidedBody(whole, protocol, guide) : whole, controls);
    }),
  );
  metrics.lookupSeconds.observe((performance.now() - startedAt) / 1000);

  const delivery = new Delivery(response, protocol, reading.view);
  if (resolution.status === 'HIT') {
    if (!recalled) repeats.remember(fingerprint, keyed, bytes.length);
    const headers = cacheHeaders(resolution);
    headers.age = ageHeader(resolution.entry.createdAt);
    return delivery.replay(
      resolution.toolCalls ? delivery.withOwnIds(callsFor(resolution, protocol)) : resolution.entry.payload,
      headers,
    );
  }
  if (response.destroyed) return resolution.leave();
  response.on('close', () => response.writableFinished || resolution.leave());
  setHeaders(response, cacheHeaders({ ...resolution, similarity: resolution.refused?.similarity }));
  const delivered = await deliverCall(delivery, reading.view, resolution, resolution.status === 'COALESCED');
  if (!delivered) await serveUncached(context, target, bytes, 'unsupported');
}
