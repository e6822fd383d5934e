import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Reason } from '../core/reasons.js';
import type { Vendor } from '../protocols/vendor.js';
import type { Exchange, ProxyContext } from './context.js';
import { cacheHeaders, FRAMING_HEADERS, forwardedHeaders, setHeaders } from './headers.js';
import type { Upstream } from './upstreams.js';

/** Sends a request upstream and its response back, both untouched. `body` is the request's, if it has been read. */
export async function relay(
  { upstreams, service }: ProxyContext,
  { request, response, target }: Exchange,
  upstream: Upstream,
  body?: Uint8Array,
): Promise<void> {
  const abort = new AbortController();
  response.on('close', () => abort.abort());
  if (response.destroyed) return;
  const { method = 'GET', headers } = request;
  const unread = !body && ('content-length' in headers || 'transfer-encoding' in headers);
  // A failed call destroys its body, and with the request itself would go the connection that the 502 needs.
  const streamed = unread ? request.pipe(new PassThrough()).on('close', () => request.resume()) : undefined;
  service.engine.tally.calledUpstream();
  const answer = await upstreams.send(upstream, {
    method,
    target,
    headers: forwardedHeaders(headers, body ? FRAMING_HEADERS : []),
    body: body ?? streamed,
    signal: abort.signal,
  });
  response.writeHead(answer.statusCode, forwardedHeaders(answer.headers));
  response.flushHeaders();
  // When either side breaks off, `pipeline` destroys the other, and nobody is left to tell.
  await pipeline(answer.body, response).catch(() => {});
}

/** Relays a request that the cache has nothing to do with, and says why. */
export function bypass(
  context: ProxyContext,
  exchange: Exchange,
  upstream: Upstream,
  reason: Reason,
  body?: Uint8Array,
): Promise<void> {
  context.service.engine.tally.decided('BYPASS', reason);
  setHeaders(exchange.response, cacheHeaders({ id: randomUUID(), status: 'BYPASS', reason }));
  return relay(context, exchange, upstream, body);
}

/** A route that is never cached. Where upstreams go by model, a JSON body is read first, for the model that it names. */
export async function passThrough(context: ProxyContext, exchange: Exchange, vendor: Vendor): Promise<void> {
  const { request, response } = exchange;
  const routed =
    context.settings.upstreams.length > 0 && /^application\/json/i.test(request.headers['content-type'] ?? '');
  const bytes = routed ? await context.intake.readBody(request, response) : undefined;
  const model = bytes && (await context.parser.run('modelNamed', { bytes }));
  return bypass(context, exchange, context.upstreams.choose(vendor, model), 'passthrough', bytes);
}
