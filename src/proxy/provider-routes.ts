import type { FastifyInstance, FastifyRequest, RouteHandlerMethod } from 'fastify';
import type { ProtocolName } from '../protocols/index.js';
import { anthropic, openai, type Vendor } from '../protocols/vendor.js';
import { serveCompletion } from './completions.js';
import type { ProxyContext } from './context.js';
import { EmbeddingsRoute } from './embeddings.js';
import { HttpError } from './errors.js';
import type { Exchange } from './exchange.js';
import { passThrough } from './passthrough.js';
import type { RequestLog } from './request-log.js';
import { inRequestSpan } from './spans.js';

const openaiPaths = (path: string): string[] =>
  ['/v1', '/openai', '/openai/v1', '/openai/deployments/:deployment'].map((prefix) => prefix + path);

const COMPLETION_PATHS: Record<ProtocolName, string[]> = {
  chat: openaiPaths('/chat/completions'),
  responses: openaiPaths('/responses'),
  messages: ['/v1/messages'],
};

/** A path that could lead out of the upstream's base URL once the upstream has decoded and resolved it. */
const DOT_SEGMENT = /^[^?]*(?:\/|\\|%2f|%5c)(?:\.|%2e){1,2}(?:[/\\?;#]|%2f|%5c|$)/i;

/** Both providers have `/v1/models` and `/v1/files`. There, only Anthropic's clients name its API's version. */
export function vendorOf({ url, headers }: FastifyRequest): Vendor {
  if (/^\/v1\/messages(?:[/?]|$)/.test(url)) return anthropic;
  const openaiOnly = /^\/(?:openai|v1\/(?:chat|responses|embeddings))(?:[/?]|$)/.test(url);
  return 'anthropic-version' in headers && !openaiOnly ? anthropic : openai;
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

  for (const [api, paths] of Object.entries(COMPLETION_PATHS) as [ProtocolName, string[]][]) {
    const complete = (exchange: Exchange): Promise<void> => serveCompletion(context, api, exchange);
    for (const path of paths) app.post(path, handler(path, complete));
  }
  const embeddings = new EmbeddingsRoute(context);
  const embed = (exchange: Exchange): Promise<void> => embeddings.serve(exchange);
  for (const path of openaiPaths('/embeddings')) app.post(path, handler(path, embed));

  const relay = (exchange: Exchange, request: FastifyRequest): Promise<void> =>
    passThrough(context, exchange, vendorOf(request));
  for (const path of ['/v1/*', '/openai/*']) app.all(path, handler(path, relay));
}
