import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { FRAMING_HEADERS } from '../headers.js';
import type { Transport } from '../upstreams.js';
import { toHeaders } from './in-process.js';

/** Reaches upstream through a `fetch`. `init` carries what else the SDK asked of it, such as a dispatcher. */
export function fetchTransport(send: typeof fetch, init: RequestInit | undefined): Transport {
  return async ({ origin, path, method, headers, body, signal }) => {
    const bytes = body instanceof Readable ? Buffer.concat(await body.toArray()) : body;
    const sent = { method, headers: toHeaders(headers), body: bytes?.length ? bytes : null, signal };
    const response = await send(origin + path, { ...init, ...sent });
    // `fetch` has decoded the body, and left the headers that say otherwise.
    const kept = [...response.headers].filter(([name]) => !FRAMING_HEADERS.includes(name));
    const cookies = response.headers.getSetCookie();
    return {
      statusCode: response.status,
      headers: { ...Object.fromEntries(kept), ...(cookies.length > 0 && { 'set-cookie': cookies }) },
      body: response.body ? Readable.fromWeb(response.body as ReadableStream) : Readable.from([]),
    };
  };
}
