import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { clock } from '../core/clock.js';
import type { Reason, Status } from '../core/reasons.js';

/** These describe one connection, or speak to this cache. */
export const NOT_FORWARDED =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|host|expect|alt-svc|age|x-cache(?:-.*)?)$/;

/** For a body that the proxy has decoded, or may rewrite. */
export const FRAMING_HEADERS = ['content-length', 'content-encoding'];

/** The headers of a request or response that go on to the next hop. */
export function forwardedHeaders(headers: IncomingHttpHeaders, dropped: readonly string[] = []): IncomingHttpHeaders {
  const hopByHop = String(headers.connection ?? '')
    .toLowerCase()
    .split(/\s*,\s*/);
  const isKept = (name: string): boolean =>
    !NOT_FORWARDED.test(name) && !dropped.includes(name) && !hopByHop.includes(name);
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isKept(name)));
}

export interface Decided {
  id: string;
  status: Status;
  reason: Reason;
  similarity?: number | undefined;
}

export function cacheHeaders({ id, status, reason, similarity }: Decided): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = { 'x-cache': status, 'x-cache-reason': reason, 'x-cache-id': id };
  if (similarity !== undefined) headers['x-cache-similarity'] = similarity.toFixed(4);
  return headers;
}

/** Reads back what `setHeaders` has set. */
export function decidedIn(response: ServerResponse): Partial<Decided> {
  const [status, reason, id] = ['x-cache', 'x-cache-reason', 'x-cache-id'].map((name) => response.getHeader(name));
  return { status, reason, id } as Partial<Decided>;
}

export function ageHeader(createdAt: number): string {
  return String(Math.max(0, Math.floor((clock.now() - createdAt) / 1000)));
}

/** Headers set ahead go out with whatever follows, be it upstream's answer or the proxy's own error. */
export function setHeaders(response: ServerResponse, headers: OutgoingHttpHeaders): void {
  if (response.headersSent) return;
  for (const [name, value] of Object.entries(headers)) if (value !== undefined) response.setHeader(name, value);
}
