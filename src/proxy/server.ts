import type { AddressInfo } from 'node:net';
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { messageOf, VetocacheError } from '../core/errors.js';
import { openService } from '../service.js';
import { adminRoutes } from './admin/routes.js';
import { agentRoutes } from './agent-routes.js';
import { createContext, type ProxyContext } from './context.js';
import { HttpError, sendFailure } from './errors.js';
import { addServiceMetrics, createMetrics, mirrorCounter } from './metrics.js';
import type { ProxySettings } from './options.js';
import { providerRoutes, vendorOf } from './provider-routes.js';
import { RequestLog, type WriteLines } from './request-log.js';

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
  /** Where the log of requests goes. Without it there is none. */
  writeLog?: WriteLines;
}

function buildApp(context: ProxyContext, { metricsText }: ProxyHooks, log: RequestLog | undefined): FastifyInstance {
  const { service } = context;
  const { registry } = context.metrics;
  const fail = (error: unknown, request: FastifyRequest, reply: FastifyReply): void => {
    reply.hijack();
    sendFailure(reply.raw, vendorOf(request), error, service.notify);
  };
  const app = Fastify({
    bodyLimit: context.settings.maxBodyBytes,
    requestTimeout: REQUEST_LIMIT_MS,
    return503OnClosing: false,
    frameworkErrors(error, request, reply) {
      log?.follow(`${request.method} *`, { response: reply.raw });
      fail(error, request, reply);
    },
  });
  app.setErrorHandler(fail);
  app.setNotFoundHandler(({ method, url }, reply) => {
    log?.follow(`${method} *`, { response: reply.raw });
    const hint = "an OpenAI client's base URL ends in /v1, and an Anthropic client's does not";
    throw new HttpError(404, 'not_found', `there is no ${method} ${url.split('?')[0]}; ${hint}`);
  });

  const statusRoutes = (scope: FastifyInstance): void => {
    scope.get('/health', () => {
      const { status, failing } = service.health();
      return status === 'ok' ? { status } : { status, failing };
    });
    scope.get('/metrics', async (_request, reply) =>
      reply.type(registry.contentType).send(await (metricsText?.() ?? registry.metrics())),
    );
  };
  // The providers' routes log by themselves, since a hook would slow every hit.
  app.register(async (scope) => providerRoutes(scope, context, log));
  for (const routes of [statusRoutes, agentRoutes, adminRoutes]) {
    app.register(async (scope) => {
      scope.addHook('onRequest', async ({ method, routeOptions }, reply) => {
        // Probes, scrapes and the dashboard's polling would drown the rest.
        log?.follow(`${method} ${routeOptions.url}`, { response: reply.raw }, method === 'POST' ? 'info' : 'debug');
      });
      routes(scope, context);
    });
  }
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
  const context = createContext(settings, service, metrics);
  const { writeLog } = hooks;
  const log = writeLog && settings.logLevel !== 'silent' ? new RequestLog(settings.logLevel, writeLog) : undefined;
  mirrorCounter(
    metrics.registry,
    { name: 'dropped_log_lines', help: 'Lost to a slow reader' },
    () => log?.dropped ?? 0,
  );
  const app = buildApp(context, hooks, log);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= drain(app, settings.shutdownGraceMs).then(async () => {
      await Promise.all([context.upstreams.close(), context.parser.close()]);
      await service.close();
      log?.close();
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
