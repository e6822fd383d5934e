// Reads each row of a log or an FAQ as the HTTP exchange that a client would have had with the proxy.
import { z } from 'zod';
import type { Notify } from '../core/breaker.js';
import type { Usage } from '../core/entry.js';
import { label } from '../core/fields.js';
import { isObject, type JsonObject } from '../core/json.js';
import { readRows } from '../evaluate/rows.js';
import { messages, name, scalar, tokens } from '../evaluate/traffic/log.js';
import { PROTOCOL_NAMES, PROTOCOLS, type ProtocolName } from '../protocols/index.js';
import { Stamp } from '../protocols/stamp.js';
import type { ProxySettings } from '../proxy/options.js';

const BYTES_PER_TOKEN = 4;
/** It is keyed and differs between clients, so a guess would warm a cache that nobody reads. */
const NO_VERSION =
  'give the version that clients send, as --header "anthropic-version: 2026-10-21" (@anthropic-ai/sdk 1.x) or 2023-06-01 (0.x)';

/** What the clients send, wherever a row does not say. */
export interface WarmDefaults {
  api: ProtocolName;
  key?: string | undefined;
  model?: string | undefined;
  system?: string | undefined;
  namespace?: string | undefined;
  tenant?: string | undefined;
  tags?: string | undefined;
  path?: string | undefined;
  headers?: Record<string, string> | undefined;
  /** More fields of the request's body. */
  body?: JsonObject | undefined;
}

export interface WarmRow {
  line: number;
  api: ProtocolName;
  target: string;
  /** As Node would hand them to the proxy. */
  headers: Record<string, string>;
  /** Stands in for the credential. */
  principal: string | undefined;
  body: JsonObject;
  reply: JsonObject;
  /** Whether the reply was written here, so that no provider knows its id. */
  madeUp: boolean;
}

const asked = scalar.refine((text) => text.trim() !== '', 'blank').optional();
const said = z.union([scalar, z.looseObject({})]).optional();

const row = z.object({
  prompt: asked,
  question: asked,
  messages: messages.optional(),
  request: z.looseObject({}).optional(),
  answer: said,
  response: said,
  system: z.string().optional(),
  model: label.optional(),
  api: z.enum(PROTOCOL_NAMES).optional(),
  principal: name.pipe(label.min(1)).optional(),
  tenant: name.optional(),
  user: name.optional(),
  userId: name.optional(),
  endUser: name.optional(),
  namespace: name.optional(),
  tags: z.union([scalar, z.array(scalar).transform(String)]).optional(),
  headers: z.record(z.string(), scalar).optional(),
  inputTokens: tokens,
  outputTokens: tokens,
});

type Fields = z.output<typeof row>;

function onlyOne(fields: Fields, names: (keyof Fields)[]): void {
  if (names.filter((field) => fields[field] !== undefined).length === 1) return;
  throw new Error(`expected exactly one of ${names.join(', ')}`);
}

/** A whole reply or request shows its API. */
function apiOf({ api, request, answer, response = answer }: Fields): ProtocolName | undefined {
  if (api) return api;
  if (isObject(response)) return PROTOCOL_NAMES.find((name) => PROTOCOLS[name].textExchange.answerField in response);
  return request && 'input' in request ? 'responses' : undefined;
}

function headersOf(fields: Fields, defaults: WarmDefaults, settings: ProxySettings): JsonObject {
  const { tenant = defaults.tenant, namespace = defaults.namespace, principal } = fields;
  const { tenantHeader } = settings;
  // Without the header, every tenant's answers would land in one cache.
  if (tenant !== undefined && !tenantHeader) throw new Error('it names a tenant, but tenantHeader is not set');
  const own = Object.entries(fields.headers ?? {}).map(([header, value]) => [header.toLowerCase(), value]);
  return {
    authorization: principal === undefined && defaults.key ? `Bearer ${defaults.key}` : undefined,
    ...defaults.headers,
    ...(tenantHeader && tenant !== undefined && { [tenantHeader]: tenant }),
    ...(namespace && { 'x-cache-namespace': namespace }),
    'x-cache-tags': [defaults.tags, fields.tags].join(),
    ...Object.fromEntries(own),
  };
}

function exchangeOf(fields: Fields, line: number, defaults: WarmDefaults, settings: ProxySettings): WarmRow {
  onlyOne(fields, ['prompt', 'question', 'messages', 'request']);
  onlyOne(fields, ['answer', 'response']);
  const { prompt = fields.question, answer = fields.response as string | JsonObject, request } = fields;
  const { system = defaults.system, user = fields.userId ?? fields.endUser } = fields;
  const api = apiOf(fields) ?? defaults.api;
  const { vendor, path, textExchange } = PROTOCOLS[api];
  const model = request?.model ?? fields.model ?? defaults.model;
  if (model === undefined) throw new Error('it names no model; add the column, or give --model');

  const headers = headersOf(fields, defaults, settings);
  if (vendor.name === 'anthropic' && !headers['anthropic-version']) throw new Error(NO_VERSION);
  const turns = fields.messages ?? [{ role: 'user', content: prompt }];
  const body = { ...(request ?? { ...textExchange.request(turns, system), ...defaults.body }), model };
  const userHeader = settings.endUser.header;
  if (user && userHeader) headers[userHeader] = user;
  else if (user && !('user' in body || 'safety_identifier' in body)) Object.assign(body, textExchange.naming(user));

  const estimate = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
  const madeUp = typeof answer === 'string';
  const usageOf = (text: string): Usage => ({
    inputTokens: fields.inputTokens ?? estimate(prompt ? (system ?? '') + prompt : JSON.stringify(body)),
    outputTokens: fields.outputTokens ?? estimate(text),
  });
  const reply = madeUp ? textExchange.reply(answer, model, usageOf(answer), new Stamp()) : answer;
  const onWire = Object.entries(headers)
    .filter(([, value]) => value !== undefined)
    .map(([header, value]) => [header, Buffer.from(String(value).trim()).toString('latin1')]);
  const target = defaults.path ?? `/v1${path}`;
  return { line, api, target, headers: Object.fromEntries(onWire), principal: fields.principal, body, reply, madeUp };
}

/** Throws `INVALID_FILE`, naming the rows that cannot be read and those that `check` refuses by throwing. */
export function readWarmRows(
  path: string,
  defaults: WarmDefaults,
  settings: ProxySettings,
  { check, notify }: { check(row: WarmRow): void; notify: Notify },
): Promise<WarmRow[]> {
  const convert = (fields: Fields, line: number): WarmRow => {
    const exchange = exchangeOf(fields, line, defaults, settings);
    check(exchange);
    return exchange;
  };
  return readRows(path, ['prompt|question', 'answer|response'], row, convert, notify);
}
