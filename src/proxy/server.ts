import type { AddressInfo } from 'node:net';
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { messageOf, VetocacheError } from '../core/errors.js';
import { openService } from '../service.js';
import { Access } from './access.js';
import { adminRoutes } from './admin/routes.js';
import { agentRoutes } from './agent-routes.js';
import type { ProxyContext } from './context.js';
import { DeletedResponses } from './deleted-responses.js';
import { asHttpError, HttpError, sendError } from './errors.js';
import { Intake } from './intake.js';
import { headerPicker } from './keyed-headers.js';
import { addServiceMetrics, createMetrics } from './metrics.js';
import type { ProxySettings } from './options.js';
import { Parser } from './parser.js';
import { providerRoutes, vendorOf } from './provider-routes.js';
import { Repeats } from './repeats.js';
import { SeenItems } from './seen-items.js';
import { StreamUsage } from './stream-usage.js';
import { Upstreams } from './upstreams.js';

/** A client that takes longer than this to send its request is dropped. */
const REQUEST_LIMIT_MS = 600_000;
const IDLE_SWEEP_MS = 50;

export interface RunningProxy {
  /** Without `/v1`. */
  readonly url: string;
  readonly context: ProxyContext;
  /** Lets the requests under way finish, for `shutdownGraceMs` at the most, and then closes the cache. */
  close(): Promise<void>;
}

export interface ProxyHooks {
  /** Before listening, so that no request waits for it. */
  loadsVerifier?: boolean;
  /** The text of `/metrics`, where that is more than this process's own. */
  metricsText?: () => Promise<string>;
}

function buildApp(context: ProxyContext, { metricsText }: ProxyHooks): FastifyInstance {
  const { service } = context;
  const { registry } = context.metrics;
  const fail = (error: unknown, request: FastifyRequest, reply: FastifyReply): void => {
    const known = asHttpError(error);
    if (!known) service.notify(`a request failed: ${error instanceof Error ? error.stack : error}`);
    reply.hijack();
    sendError(reply.raw, vendorOf(request), known ?? new HttpError(500, 'internal_error', 'internal error'));
  };
  const app = Fastify({
    bodyLimit: context.settings.maxBodyBytes,
    requestTimeout: REQUEST_LIMIT_MS,
    return503OnClosing: false,
    frameworkErrors: fail,
  });
  app.setErrorHandler(fail);
  app.setNotFoundHandler(({ method, url }) => {
    const hint = "an OpenAI client's base URL ends in /v1, and an Anthropic client's does not";
    throw new HttpError(404, 'not_found', `there is no ${method} ${url.split('?')[0]}; ${hint}`);
  });

  app.get('/health', () => {
    const { status, failing } = service.health();
    return status === 'ok' ? { status } : { status, failing };
  });
  app.get('/metrics', async (_request, reply) =>
    reply.type(registry.contentType).send(await (metricsText?.() ?? registry.metrics())),
  );
  for (const routes of [providerRoutes, agentRoutes, adminRoutes])
    app.register(async (scope) => routes(scope, context));
  return app;
}

async function drain(app: FastifyInstance, graceMs: number): Promise<void> {
  // A kept-alive connection stays open after its last response unless somebody closes it.
  const sweeping = setInterval(() => app.server.closeIdleConnections(), IDLE_SWEEP_MS);
  const deadline = setTimeout(() => app.server.closeAllConnections(), graceMs);
  try {
    await app.close();
  } finally {
    clearInterval(sweeping);
    clearTimeout(deadline);
  }
}

export async function startProxy(settings: ProxySettings, hooks: ProxyHooks = {}): Promise<RunningProxy> {
  const { host, port } = settings;
  const metrics = createMetrics();
  const service = await openService(settings, { observer: metrics });
  if (hooks.loadsVerifier) await service.loadVerifier();
  addServiceMetrics(metrics, service);
  const { entries } = service;
  const upstreams = new Upstreams(settings);
  const context: ProxyContext = {
    settings,
    service,
    upstreams,
    access: new Access(settings, entries, upstreams),
    deletedResponses: new DeletedResponses(entries),
    seenItems: new SeenItems(entries),
    streamUsage: new StreamUsage(),
    keyedHeaders: headerPicker(settings),
    intake: new Intake(settings),
    parser: new Parser(),
    repeats: new Repeats(entries),
    metrics,
  };
  const app = buildApp(context, hooks);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= drain(app, settings.shutdownGraceMs).then(async () => {
      await Promise.all([context.upstreams.close(), context.parser.close()]);
      await service.close();
    });
    return closing;
  };

  try {
    await app.listen({ host, port });
  } catch (cause) {
    await close();
    throw new VetocacheError('INVALID_OPTIONS', `cannot listen on ${host}:${port}: ${messageOf(cause)}`, { cause });
  }
  const address = app.server.address() as AddressInfo;
  return { url: `http://${host.includes(':') ? `[${host}]` : host}:${address.port}`, context, close };
}
