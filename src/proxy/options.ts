import { z } from 'zod';
import { adminOptions } from '../core/audit-options.js';
import { httpUrl, label, milliseconds } from '../core/fields.js';
import { cacheOptions } from '../core/options.js';
import { ACCOUNT_HEADERS, CREDENTIAL_HEADERS } from './caller.js';

const MEBIBYTE = 2 ** 20;

const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'expected a header name')
  .toLowerCase();

const upstreamUrl = httpUrl.refine(
  (url) => !/^https?:\/\/[^/]*@/i.test(url),
  'expected no user name or password; clients send their own credentials',
);

/** Everything that `serve` takes: the cache's options, and those of the wire. */
export const proxyOptions = cacheOptions.extend({
  ...adminOptions,
  store: z.string().min(1).default('vetocache.db'),
  port: z.int().min(0).max(65_535).default(8080),
  host: z.string().min(1).default('127.0.0.1'),
  workers: z.int().min(1).max(256).default(1),
  /** `info` logs every request to a model, and `warn` those that fail. `debug` adds the proxy's own routes. */
  logLevel: z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']).default('info'),
  /** An OpenAI-style base URL, with its `/v1`. */
  upstream: upstreamUrl.default('https://api.openai.com/v1'),
  /** Without its `/v1`, as Anthropic's clients take it. */
  anthropicUpstream: upstreamUrl.default('https://api.anthropic.com'),
  /** Other upstreams, by model name. The first that matches wins, and `*` stands for any text. */
  upstreams: z
    .array(
      z.strictObject({
        models: z.array(z.string().min(1)).min(1),
        url: upstreamUrl,
        api: z.enum(['openai', 'anthropic']).default('openai'),
        principal: label.min(1).optional(),
        requestStreamUsage: z.boolean().optional(),
      }),
    )
    .default([]),
  /** The one tenant that requests without a credential belong to. Without it they are not cached. */
  principal: label.min(1).optional(),
  /** A header, set by a trusted gateway, that divides each credential's cache. A request without it is not cached. */
  tenantHeader: headerName
    .refine((name) => !CREDENTIAL_HEADERS.includes(name), 'expected a header that holds no credential')
    .optional(),
  endUser: z
    .strictObject({
      /** A header that names the end user, besides the APIs' own fields. */
      header: headerName.optional(),
      /** Lets the end users of one key share answers. */
      shared: z.boolean().default(false),
      /** Does not cache requests that name no end user. */
      required: z.boolean().default(false),
    })
    .prefault({}),
  /** Request headers that must match although they would be ignored, or are not forwarded. */
  scopeHeaders: z.array(headerName).default([]),
  /** More forwarded headers to leave out of the keys. `*` stands for any text. */
  ignoreHeaders: z
    .array(
      headerName.refine((name) => !ACCOUNT_HEADERS.includes(name), 'a header that chooses the account is always keyed'),
    )
    .default([]),
  /** Asks upstream for the usage of every chat stream. */
  requestStreamUsage: z.boolean().default(true),
  /** Allows semantic hits on `/v1/responses` without `store: false`. */
  rewordStoredResponses: z.boolean().default(false),
  maxBodyBytes: z
    .int()
    .positive()
    .max(256 * MEBIBYTE)
    .default(32 * MEBIBYTE),
  /** The request bodies and replies held at one time, together. */
  maxBufferedBytes: z
    .int()
    .positive()
    .default(512 * MEBIBYTE),
  maxConcurrentRequests: z.int().positive().default(4096),
  /** How long upstream may stay silent, before its answer or within it. */
  upstreamTimeoutMs: milliseconds.default(600_000),
  /** How long requests under way may take to finish at shutdown. */
  shutdownGraceMs: milliseconds.default(25_000),
});

export type ProxySettings = z.output<typeof proxyOptions>;
