import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { messageOf } from '../core/errors.js';
import type { Reason } from '../core/reasons.js';
import type { Vendor } from '../protocols/vendor.js';
import type { Visit } from './access.js';
import type { ProxyContext } from './context.js';
import { responseIdIn } from './deleted-responses.js';
import type { Exchange } from './exchange.js';
import { cacheHeaders, FRAMING_HEADERS, forwardedHeaders, setHeaders } from './headers.js';
import type { Incoming } from './upstreams.js';
import { writeAll } from './writing.js';

/** Sends a request upstream untouched. `body` is the request's, if it has been read. */
function forward(
  { upstreams, service }: ProxyContext,
  { exchange, upstream }: Visit,
  body?: Uint8Array,
): Promise<Incoming> {
  const { request, response, target } = exchange;
  const abort = new AbortController();
  if (response.destroyed) abort.abort();
  response.on('close', () => abort.abort());
  const { method = 'GET', headers } = request;
  const unread = !body && ('content-length' in headers || 'transfer-encoding' in headers);
  // A failed call destroys its body, and with the request itself would go the connection that the 502 needs.
  const streamed = unread ? request.pipe(new PassThrough()).on('close', () => request.resume()) : undefined;
  service.tally.calledUpstream();
  return upstreams.send(upstream, {
    method,
    target,
    headers: forwardedHeaders(headers, body ? FRAMING_HEADERS : []),
    body: body ?? streamed,
    signal: abort.signal,
  });
}

function sendBack({ response }: Exchange, answer: Incoming): Promise<void> {
  response.writeHead(answer.statusCode, forwardedHeaders(answer.headers)).flushHeaders();
  return writeAll(response, answer.body);
}

/** Says that the cache has nothing to do with a request, and why. */
export function noteBypass({ service }: ProxyContext, { response }: Exchange, reason: Reason): void {
  service.tally.count('BYPASS', reason);
  setHeaders(response, cacheHeaders({ id: randomUUID(), status: 'BYPASS', reason }));
}

/** A route that is never cached. Where upstreams go by model, a JSON body is read first, for the model that it names. */
export async function passThrough(context: ProxyContext, exchange: Exchange, vendor: Vendor): Promise<void> {
  const { request, response } = exchange;
  const routed =
    context.settings.upstreams.length > 0 && /^application\/json/i.test(request.headers['content-type'] ?? '');
  const bytes = routed ? await context.intake.readBody(request, response) : undefined;
  const model = bytes && (await context.parser.run('modelNamed', { bytes }));
  const upstream = exchange.upstream ?? context.upstreams.choose(vendor, model);
  const visit = { exchange, upstream, credential: context.access.credentials.of(exchange.keyedHeaders, upstream) };
  noteBypass(context, exchange, 'passthrough');
  const answer = await forward(context, visit, bytes);
  // The client may leave before the body is read.
  answer.body.on('error', () => {});
  context.access.passed(visit, answer.statusCode, answer.headers);
  const deleted = request.method === 'DELETE' && answer.statusCode < 300 ? responseIdIn(exchange.target) : undefined;
  if (deleted) {
    await context.deletedResponses.remove(deleted).catch((error) => {
      context.service.notify(`a deleted Response may still be cached: ${messageOf(error)}`);
    });
  }
  await sendBack(exchange, answer);
}
