import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { type Dispatcher, EnvHttpProxyAgent, errors } from 'undici';
import { messageOf } from '../core/errors.js';
import { matcherOf } from '../core/globs.js';
import type { Vendor } from '../protocols/vendor.js';
import { HttpError } from './errors.js';
import type { ProxySettings } from './options.js';

/** Marks the proxy's own free calls about a key. */
export const CHECK_HEADER = 'x-vetocache-check';

export interface Upstream {
  url: string;
  /** Whose the requests without a credential are. */
  principal: string | undefined;
  requestStreamUsage: boolean;
  origin: string;
  /** The path on the upstream for a path on the proxy, each with its query. */
  pathFor(target: string): string;
  /** In place of the proxy's own connections. */
  transport?: Transport;
}

export interface Outgoing {
  method: string;
  /** The path and query that the client asked for. */
  target: string;
  headers: IncomingHttpHeaders;
  body: Uint8Array | Readable | undefined;
  signal: AbortSignal;
}

export interface Incoming {
  statusCode: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

export type Transport = (request: Omit<Outgoing, 'target'> & { origin: string; path: string }) => Promise<Incoming>;

/** `outcome` is an HTTP status, or why none came. The time is until the reply began. */
export type OnAnswer = (outcome: number | 'timeout' | 'failed' | 'aborted', seconds: number) => void;

type Api = Vendor['name'];

export function upstreamAt(
  url: string,
  api: Api,
  traits: Pick<Upstream, 'principal' | 'requestStreamUsage'>,
): Upstream {
  const { origin, pathname, search } = new URL(url);
  const base = pathname.replace(/\/+$/, '');
  const v1 = api === 'anthropic' ? `${base.replace(/\/v1$/, '')}/v1` : base;
  // Azure's clients send the `/openai` and any `/v1` themselves.
  const azureRoot = base.replace(/(?:\/openai)?(?:\/v1)?$/, '');
  return {
    ...traits,
    url,
    origin,
    pathFor(target) {
      const path = target.startsWith('/v1/') ? v1 + target.slice('/v1'.length) : azureRoot + target;
      return search && path.includes('?') ? `${path}&${search.slice(1)}` : path + search;
    },
  };
}

export function upstreamFailure(upstream: Upstream, cause: unknown): HttpError {
  if (cause instanceof HttpError) return cause;
  const timedOut = cause instanceof errors.HeadersTimeoutError || cause instanceof errors.BodyTimeoutError;
  // A refusal on both IPv4 and IPv6 comes as one error without a message.
  const detail = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  const message = `the upstream ${upstream.origin} failed: ${detail}`;
  return new HttpError(timedOut ? 504 : 502, timedOut ? 'upstream_timeout' : 'upstream_failed', message, { cause });
}

/** The only places that the proxy sends requests to. It follows no redirect, and never retries. */
export class Upstreams {
  readonly #defaults: Record<Api, Upstream>;
  readonly #byModel: { api: Api; models: RegExp; upstream: Upstream }[];
  readonly #agent: Dispatcher;
  readonly #onAnswer: OnAnswer | undefined;

  constructor(settings: ProxySettings, onAnswer?: OnAnswer) {
    this.#onAnswer = onAnswer;
    const { upstream, anthropicUpstream, upstreams, principal, requestStreamUsage, upstreamTimeoutMs } = settings;
    this.#defaults = {
      openai: upstreamAt(upstream, 'openai', { principal, requestStreamUsage }),
      anthropic: upstreamAt(anthropicUpstream, 'anthropic', { principal, requestStreamUsage }),
    };
    this.#byModel = upstreams.map((route) => ({
      api: route.api,
      models: matcherOf(route.models),
      upstream: upstreamAt(route.url, route.api, {
        principal: route.principal ?? principal,
        requestStreamUsage: route.requestStreamUsage ?? requestStreamUsage,
      }),
    }));
    this.#agent = new EnvHttpProxyAgent({ headersTimeout: upstreamTimeoutMs, bodyTimeout: upstreamTimeoutMs });
  }

  choose({ name }: Vendor, model?: string): Upstream {
    const route = model ? this.#byModel.find(({ api, models }) => api === name && models.test(model)) : undefined;
    return route?.upstream ?? this.#defaults[name];
  }

  /** Throws an `HttpError` when no answer comes. */
  async send(upstream: Upstream, { target, ...outgoing }: Outgoing): Promise<Incoming> {
    const sentAt = performance.now();
    const onAnswer = CHECK_HEADER in outgoing.headers ? undefined : this.#onAnswer;
    const note = (outcome: Parameters<OnAnswer>[0]): void => onAnswer?.(outcome, (performance.now() - sentAt) / 1000);
    try {
      const request = { ...outgoing, origin: upstream.origin, path: upstream.pathFor(target) };
      const reply = await (upstream.transport?.(request) ?? this.#agent.request(request));
      note(reply.statusCode);
      return reply;
    } catch (cause) {
      const failure = upstreamFailure(upstream, cause);
      note(outgoing.signal.aborted ? 'aborted' : failure.code === 'upstream_timeout' ? 'timeout' : 'failed');
      throw failure;
    }
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }
}
