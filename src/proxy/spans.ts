import { context, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { currentContext, genAi, isTracing, runInRequest, startSpan, usageAttributes } from '../audit/tracing.js';
import type { Usage } from '../core/entry.js';
import type { Vendor } from '../protocols/vendor.js';
import type { Visit } from './access.js';
import { asHttpError } from './errors.js';
import type { Exchange } from './exchange.js';
import { decidedIn } from './headers.js';
import type { Route } from './request-log.js';

const ERROR = { code: SpanStatusCode.ERROR };

/** Serves a request in a span under the caller's `traceparent`, if an SDK is registered. */
export function inRequestSpan(route: Route, exchange: Exchange, serve: () => Promise<void>): Promise<void> {
  if (!isTracing()) return serve();
  const { request, response } = exchange;
  // In `cacheFetch`, or under an SDK that instruments HTTP, a span is open already.
  const active = context.active();
  const nested = trace.getSpan(active) !== undefined;
  const parent = nested ? active : propagation.extract(active, request.headers);
  const kind = nested || exchange.upstream ? SpanKind.INTERNAL : SpanKind.SERVER;
  const span = startSpan(route, { kind, attributes: { 'http.request.method': request.method } }, parent);
  response.on('close', () => {
    const { status, reason, id } = exchange.hit ?? decidedIn(response);
    span.setAttributes({ 'vetocache.status': status, 'vetocache.reason': reason, 'vetocache.id': id });
    if (response.headersSent) span.setAttribute('http.response.status_code', response.statusCode);
    if (response.statusCode >= 500) span.setStatus(ERROR);
    span.end();
  });
  return runInRequest(trace.setSpan(parent, span), serve);
}

interface CallOutcome {
  status: number;
  usage?: Usage | undefined;
}

/** Keeps a span open until `outcome` settles. That is asked for only if an SDK is registered. */
export function traceUpstreamCall(
  operation: 'chat' | 'embeddings',
  vendor: Vendor,
  { exchange, upstream }: Visit,
  outcome: () => Promise<CallOutcome>,
): void {
  if (!isTracing()) return;
  const { name, attributes } = genAi(operation, exchange.model ?? '');
  const about = {
    'gen_ai.provider.name': vendor.name,
    'server.address': new URL(upstream.origin).hostname,
    'vetocache.stage': 'upstream',
  };
  const span = startSpan(name, { kind: SpanKind.CLIENT, attributes: { ...attributes, ...about } }, currentContext());
  const fail = (type: string): void => void span.setAttribute('error.type', type).setStatus(ERROR);
  outcome()
    .then(
      ({ status, usage }) => {
        span.setAttributes({ 'http.response.status_code': status, ...usageAttributes(usage) });
        if (status >= 400) fail(String(status));
      },
      (error) => fail(asHttpError(error)?.code ?? '_OTHER'),
    )
    .finally(() => span.end());
}
