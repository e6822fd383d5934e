import type { FastifyInstance, FastifyRequest, RouteHandlerMethod } from 'fastify';
import { PROTOCOL_NAMES, PROTOCOLS } from '../protocols/index.js';
import { anthropic, openai, type Vendor } from '../protocols/vendor.js';
import { serveCompletion } from './completions.js';
import type { ProxyContext } from './context.js';
import { EmbeddingsRoute } from './embeddings.js';
import { HttpError } from './errors.js';
import type { Exchange } from './exchange.js';
import { passThrough } from './passthrough.js';
import type { RequestLog } from './request-log.js';
import { inRequestSpan } from './spans.js';

/** By the segment after `/v1`, the paths that only one vendor has. */
const VENDOR_BY_SEGMENT = new Map([
  ['embeddings', openai],
  ...Object.values(PROTOCOLS).map(({ path, vendor }) => [path.split('/')[1], vendor] as const),
]);

/** A path that could lead out of the upstream's base URL once the upstream has decoded and resolved it. */
const DOT_SEGMENT = /^[^?]*(?:\/|\\|%2f|%5c)(?:\.|%2e){1,2}(?:[/\\?;#]|%2f|%5c|$)/i;

/** Both providers have `/v1/models` and `/v1/files`. There, only Anthropic's clients name its API's version. */
export function vendorOf({ url, headers }: FastifyRequest): Vendor {
  const [, root, segment] = /^\/([^/?]*)(?:\/([^/?]*))?/.exec(url) ?? [];
  if (root === 'openai') return openai;
  const owner = root === 'v1' ? VENDOR_BY_SEGMENT.get(segment) : undefined;
  return owner ?? ('anthropic-version' in headers ? anthropic : openai);
}

/** The routes of the providers' APIs: cached where the proxy understands them, relayed everywhere else. */
export function providerRoutes(app: FastifyInstance, context: ProxyContext, log: RequestLog | undefined): void {
  // Each route reads its own body, or streams it on unread.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _body, done) => done(null));

  const handler = (
    path: string,
    serve: (exchange: Exchange, request: FastifyRequest) => Promise<void>,
  ): RouteHandlerMethod => {
    const posted = `POST ${path}`;
    return (request, reply) => {
      const { url: target, raw, params } = request;
      const route = raw.method === 'POST' ? posted : `${raw.method} ${path}`;
      const { deployment } = params as { deployment?: string };
      const keyedHeaders = context.keyedHeaders(raw.headers);
      const exchange: Exchange = {
        request: raw,
        response: reply.raw,
        keyedHeaders,
        target,
        deployment,
        model: undefined,
        hit: undefined,
      };
      log?.follow(route, exchange);
      if (!/^\/(?:v1|openai)\//.test(target) || DOT_SEGMENT.test(target)) {
        throw new HttpError(400, 'invalid_path', 'the path must lie plainly under /v1/ or /openai/');
      }
      context.intake.enter(reply.raw);
      reply.hijack();
      inRequestSpan(route, exchange, () => serve(exchange, request)).catch((error) =>
        app.errorHandler(error, request, reply),
      );
    };
  };

  const post = ({ pathPrefixes }: Vendor, path: string, serve: (exchange: Exchange) => Promise<void>): void => {
    for (const prefix of pathPrefixes) app.post(prefix + path, handler(prefix + path, serve));
  };
  for (const api of PROTOCOL_NAMES) {
    post(PROTOCOLS[api].vendor, PROTOCOLS[api].path, (exchange) => serveCompletion(context, api, exchange));
  }
  const embeddings = new EmbeddingsRoute(context);
  post(openai, '/embeddings', (exchange) => embeddings.serve(exchange));

  const relay = (exchange: Exchange, request: FastifyRequest): Promise<void> =>
    passThrough(context, exchange, vendorOf(request));
  for (const path of ['/v1/*', '/openai/*']) app.all(path, handler(path, relay));
}
