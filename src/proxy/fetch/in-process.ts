import { AsyncResource } from 'node:async_hooks';
import { on } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { type Duplex, duplexPair } from 'node:stream';

const WITHOUT_BODY = [204, 205, 304];
const CONNECTION_HEADERS = ['connection', 'transfer-encoding'];
const MOST_UNREAD_CHUNKS = 64;
const MOST_HEADER_BYTES = 2 ** 20;

type Handler = (request: IncomingMessage, response: ServerResponse) => void;

const handlers = new WeakMap<Duplex, Handler>();
/** It never listens. */
const server = createServer({ maxHeaderSize: MOST_HEADER_BYTES }, (incoming, response) =>
  handlers.get(incoming.socket)?.(incoming, response),
);

export function toHeaders(headers: IncomingHttpHeaders): Headers {
  const pairs = Object.entries(headers).flatMap(([name, values = []]) => [values].flat().map((value) => [name, value]));
  return new Headers(pairs as [string, string][]);
}

/** Two ends in memory that close as a socket's do. */
function connect(): [client: Duplex, server: Duplex] {
  const [near, far] = duplexPair();
  near.on('close', () => far.destroy());
  // What was sent before a break still arrives.
  far.on('close', () => far.writableEnded || near.push(null));
  return [near, Object.assign(far, { setTimeout: () => far })];
}

/** A reader that is slow holds the stream back, and one that cancels ends the exchange. */
function bodyOf(reply: IncomingMessage, signal: AbortSignal): ReadableStream<Uint8Array> {
  // Unlike the stream's own iterator, this gives what came before a break, and that says why it broke.
  const chunks = on(reply, 'data', { close: ['end'], highWaterMark: MOST_UNREAD_CHUNKS });
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await chunks.next().catch((cause) => {
          throw signal.aborted ? signal.reason : new TypeError('terminated', { cause });
        });
        if (done) controller.close();
        else controller.enqueue(value[0]);
      },
      cancel: () => void reply.destroy(),
    },
    { highWaterMark: 0 },
  );
}

/**
 * Hands a request to code that was written for an HTTP server, with no port and no socket. Streams, back-pressure and
 * aborts then work as they do in the proxy.
 */
export function serveInProcess(asked: Request, body: Uint8Array, handler: Handler): Promise<Response> {
  const { method, signal, url } = asked;
  const [near, far] = connect();
  // The handler keeps the caller's context, and with it the caller's span.
  handlers.set(far, AsyncResource.bind(handler));
  server.emit('connection', far);
  const headers = { ...Object.fromEntries(asked.headers), 'content-length': body.length, connection: 'close' };
  return new Promise((resolve, reject) => {
    request({ method, headers, signal, maxHeaderSize: MOST_HEADER_BYTES, createConnection: () => near })
      .on('error', (cause) => reject(signal.aborted ? signal.reason : new TypeError('fetch failed', { cause })))
      .on('response', (reply) => {
        const { statusCode: status = 200, statusMessage: statusText } = reply;
        const replied = toHeaders(reply.headers);
        for (const name of CONNECTION_HEADERS) replied.delete(name);
        const empty = WITHOUT_BODY.includes(status);
        if (empty) reply.resume();
        const response = new Response(empty ? null : bodyOf(reply, signal), { status, statusText, headers: replied });
        resolve(Object.defineProperty(response, 'url', { value: url }));
      })
      .end(body);
  });
}
