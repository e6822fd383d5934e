import type { IncomingHttpHeaders } from 'node:http';
import { matcherOf } from '../core/globs.js';
import { callerHeaders } from './caller.js';
import { CONTROL_HEADERS } from './controls.js';
import { NOT_FORWARDED } from './headers.js';
import type { ProxySettings } from './options.js';

const names = (list: string): string[] => list.trim().split(/\s+/);

/**
 * Forwarded headers that change no answer. A name taken off this list changes the keys of stored entries. Nothing that
 * may name a tenant belongs here, which is why `x-forwarded-user` and `cf-access-*` do not match.
 */
const IGNORED = {
  framing: names('accept accept-* content-type content-length content-encoding content-md5 content-digest date'),
  tracing: names(`traceparent tracestate baggage b3 x-b3-* uber-trace-id uberctx-* sentry-trace x-datadog-* newrelic
    x-newrelic-* x-cloud-trace-context grpc-trace-bin elastic-apm-traceparent sw8 sw8-* ot-tracer-* ot-baggage-*
    x-ot-span-context x-instana-* x-dynatrace x-honeycomb-trace langsmith-trace x-langfuse-* request-context
    correlation-context *trace-id *traceid *trace_id *span-id *spanid`),
  requestIds: names(`*request-id *requestid *request_id *correlation-id *correlationid idempotency-key x-idempotency-key
    x-litellm-call-id postman-token`),
  attribution: names(`x-title http-referer x-openrouter-title x-openrouter-categories helicone-property-*
    helicone-session-* x-portkey-span-name`),
  sdks: names(`user-agent x-user-agent x-stainless-* x-fern-* x-speakeasy-* x-goog-api-client x-ms-useragent amz-sdk-*
    x-amz-user-agent x-openai-client-user-agent anthropic-dangerous-direct-browser-access semantic-kernel-version
    x-client-name x-client-version x-sdk-name x-sdk-version x-app x-claude-code-session-id originator`),
  browsers: names('origin referer sec-* dnt priority pragma x-requested-with upgrade-insecure-requests save-data'),
  proxies: names(`via forwarded x-forwarded-for x-forwarded-host x-forwarded-proto x-forwarded-protocol x-forwarded-port
    x-forwarded-scheme x-forwarded-server x-forwarded-prefix x-forwarded-path x-forwarded-ssl x-forwarded-uri
    x-original-forwarded-for x-original-host x-original-uri x-original-url x-real-ip x-scheme *client-ip x-request-start
    x-queue-start connect-time total-route-time cdn-loop cf-ray cf-connecting-ip* cf-ip* cf-visitor cf-worker cf-ew-via
    cloudfront-* x-amz-cf-id x-envoy-* x-azure-ref x-azure-clientip x-azure-socketip x-azure-fdid x-azure-requestchain*
    x-arr-log-id x-arr-ssl x-vercel-id x-vercel-ip-* x-vercel-forwarded-for x-vercel-proxied-for fly-forwarded-*
    fly-region x-varnish`),
};

/** Set by load balancers, bot filters and analytics. Any other cookie may be a session, and so is keyed. */
const IGNORED_COOKIE =
  /^(?:__cf_bm|__cflb|_cfuvid|cf_clearance|AWSALB\w*|AWSELB\w*|ARRAffinity\w*|GCLB|INGRESSCOOKIE|_ga\w*|_gid|_fbp)=/;
const MOST_NAMES_REMEMBERED = 1000;

const keyedCookies = (header: string): string =>
  header
    .split(/;\s*/)
    .filter((cookie) => !IGNORED_COOKIE.test(cookie))
    .join('; ');

/** Returns a function that picks the headers that the cache acts on: identity, controls, and all that may matter upstream. */
export function headerPicker(settings: ProxySettings): (headers: IncomingHttpHeaders) => IncomingHttpHeaders {
  const always = new Set([...callerHeaders(settings), ...CONTROL_HEADERS]);
  const ignored = matcherOf([...Object.values(IGNORED).flat(), ...settings.ignoreHeaders]);
  const verdicts = new Map<string, boolean>();
  const isKeyed = (name: string): boolean => {
    let keyed = verdicts.get(name);
    if (keyed === undefined) {
      keyed = always.has(name) || !(NOT_FORWARDED.test(name) || ignored.test(name));
      if (verdicts.size < MOST_NAMES_REMEMBERED) verdicts.set(name, keyed);
    }
    return keyed;
  };
  return (headers) => {
    const picked: IncomingHttpHeaders = {};
    for (const name in headers) if (isKeyed(name)) picked[name] = headers[name];
    if (picked.cookie !== undefined && !always.has('cookie')) picked.cookie = keyedCookies(picked.cookie) || undefined;
    return picked;
  };
}
