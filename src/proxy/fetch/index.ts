import { z } from 'zod';
import { VetocacheError } from '../../core/errors.js';
import { parse } from '../../core/parse.js';
import type { Cache } from '../../index.js';
import { serviceOf } from '../../library/service-of.js';
import type { Service } from '../../service.js';
import { serveCompletion } from '../completions.js';
import { createContext, type ProxyContext } from '../context.js';
import { EmbeddingsRoute } from '../embeddings.js';
import { sendFailure } from '../errors.js';
import type { Exchange } from '../exchange.js';
import { headerPicker } from '../keyed-headers.js';
import { createMetrics } from '../metrics.js';
import { proxyOptions } from '../options.js';
import { passThrough } from '../passthrough.js';
import { inRequestSpan } from '../spans.js';
import { upstreamAt } from '../upstreams.js';
import { serveInProcess } from './in-process.js';
import { type FetchRoute, routeOf } from './routes.js';
import { fetchTransport } from './transport.js';

const fetchOptions = proxyOptions
  .pick({
    principal: true,
    endUser: true,
    scopeHeaders: true,
    ignoreHeaders: true,
    requestStreamUsage: true,
    rewordStoredResponses: true,
  })
  .extend({
    /** Makes the calls that the cache cannot answer. */
    fetch: z.custom<typeof fetch>((value) => typeof value === 'function', { error: 'expected a function' }).optional(),
  });

/** The proxy's options of the same names, but that `principal` names the tenant whether or not there is a key. */
export type CacheFetchOptions = z.input<typeof fetchOptions>;

/** What has been learnt of keys and upstreams outlives any one `fetch`, so that making one for each tenant is cheap. */
const sharedContexts = new WeakMap<Service, ProxyContext>();

/** A `Request` passes an abort on to its own signal only until it is collected, so it must last as long as that. */
const requestsBySignal = new WeakMap<AbortSignal, unknown[]>();

function contextFor(service: Service, own: Omit<z.output<typeof fetchOptions>, 'fetch'>): ProxyContext {
  const shared =
    sharedContexts.get(service) ??
    createContext({ ...proxyOptions.parse({}), ...service.settings }, service, createMetrics());
  sharedContexts.set(service, shared);
  const settings = { ...shared.settings, ...own, fixedPrincipal: own.principal };
  return { ...shared, settings, keyedHeaders: headerPicker(settings) };
}

/**
 * A `fetch` for a provider's SDK that answers from `cache` as the proxy would. Other calls go out untouched.
 *
 * @example
 * const openai = new OpenAI({ fetch: cacheFetch(cache) });
 */
export function cacheFetch(cache: Cache, options: CacheFetchOptions = {}): typeof fetch {
  const service = serviceOf.get(cache);
  if (!service) throw new VetocacheError('INVALID_OPTIONS', 'expected a cache, as `await createCache()` gives it');
  const { fetch: send = fetch, ...own } = parse(fetchOptions, options, 'INVALID_OPTIONS', 'options');
  const context = contextFor(service, own);
  const embeddings = new EmbeddingsRoute(context);

  const serve = async ({ kind, vendor }: FetchRoute, exchange: Exchange): Promise<void> => {
    context.intake.enter(exchange.response);
    if (kind === 'deletion') return passThrough(context, exchange, vendor);
    return kind === 'embeddings' ? embeddings.serve(exchange) : serveCompletion(context, kind, exchange);
  };

  return async (input, init) => {
    const whole = input instanceof Request ? input : undefined;
    const route = routeOf((init?.method ?? whole?.method ?? 'GET').toUpperCase(), whole?.url ?? String(input));
    if (!route) return send(input, init);
    const asked = new Request(input, init);
    requestsBySignal.set(asked.signal, [asked, whole]);
    const body = new Uint8Array(await asked.arrayBuffer());
    asked.signal.throwIfAborted();
    // The cache's own limits are no reason to fail a call.
    if (service.journal.background.stopped || body.length > context.settings.maxBodyBytes) {
      const { url, method, headers, signal } = asked;
      return send(url, { ...init, method, headers, signal, body: body.length > 0 ? body : null });
    }

    const { vendor, base, target, deployment } = route;
    const traits = { principal: own.principal, requestStreamUsage: own.requestStreamUsage };
    const upstream = { ...upstreamAt(base, vendor.name, traits), transport: fetchTransport(send, init) };
    return serveInProcess(asked, body, (request, response) => {
      const keyedHeaders = context.keyedHeaders(request.headers);
      const exchange = { request, response, keyedHeaders, target, deployment, upstream };
      inRequestSpan(route.name, exchange, () => serve(route, exchange)).catch((error) =>
        sendFailure(response, vendor, error, service.notify),
      );
    });
  };
}
