import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { Access, Visit } from './access.js';
import { decoded } from './content-encoding.js';
import { HttpError } from './errors.js';
import { FRAMING_HEADERS, forwardedHeaders } from './headers.js';
import type { Upstreams } from './upstreams.js';

export interface UpstreamReply {
  status: number;
  /** Those to pass on to the client. */
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** Posts `body` on the client's behalf, for a reply that the proxy means to read. */
export async function askUpstream(
  { upstreams, access }: { upstreams: Upstreams; access: Access },
  visit: Visit,
  body: Uint8Array,
  signal: AbortSignal,
): Promise<UpstreamReply> {
  const {
    upstream,
    exchange: { request, target },
  } = visit;
  const sentAt = performance.now();
  const headers = { ...forwardedHeaders(request.headers, FRAMING_HEADERS), 'accept-encoding': 'gzip, br' };
  const reply = await upstreams.send(upstream, { method: 'POST', target, headers, body, signal });
  access.answered(visit, reply.statusCode, reply.headers, sentAt);
  // An error that nobody is reading for, after the end of an answer for one, must not end the process.
  reply.body.on('error', () => {});
  const plain = decoded(reply.body, reply.headers['content-encoding'])?.on('error', () => {});
  if (!plain) {
    reply.body.destroy();
    throw new HttpError(502, 'upstream_failed', `the upstream ${upstream.origin} used an encoding not asked for`);
  }
  return { status: reply.statusCode, headers: forwardedHeaders(reply.headers, FRAMING_HEADERS), body: plain };
}
