import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { tenantPrincipal } from '../core/entry.js';
import { type JsonObject, without } from '../core/json.js';
import type { Reason } from '../core/reasons.js';
import { userNames } from '../core/users.js';
import { routingTags } from '../protocols/openai-fields.js';
import { CONTROL_HEADERS } from './controls.js';
import { HttpError } from './errors.js';

const LONGEST_TENANT = 256;

export const CREDENTIAL_HEADERS = [
  'authorization',
  'x-api-key',
  'api-key',
  'x-goog-api-key',
  'ocp-apim-subscription-key',
];

/** These choose the account that the provider checks, or change what it answers. */
const SCOPE_HEADERS = [
  'openai-organization',
  'openai-project',
  'openai-beta',
  'anthropic-version',
  'anthropic-beta',
  'anthropic-workspace-id',
  'anthropic-user-profile-id',
];

export const ACCOUNT_HEADERS = [...CREDENTIAL_HEADERS, ...SCOPE_HEADERS];

interface CallerSettings {
  endUser: { header?: string | undefined; shared: boolean; required: boolean };
  scopeHeaders: readonly string[];
  tenantHeader?: string | undefined;
  /** In `cacheFetch`, the tenant that the program names. The credential must then match as a header does. */
  fixedPrincipal?: string | undefined;
}

/** The headers that are keyed whatever `ignoreHeaders` says. */
export function callerHeaders({ endUser, scopeHeaders, tenantHeader }: CallerSettings): string[] {
  return [...ACCOUNT_HEADERS, ...scopeHeaders, ...[endUser.header, tenantHeader].filter((name) => name !== undefined)];
}

export interface Caller {
  principal: string;
  /** The headers that must match, by name. */
  headers: JsonObject;
  /** Whatever names the end user; empty where the operator shares answers between them. */
  endUser: JsonObject;
  /** The end user's names, whether or not answers are shared. */
  endUsers: string[];
}

/** A hash of the credential, which is all that the proxy keeps of it. */
export function principalOf(headers: IncomingHttpHeaders): string | undefined {
  const secrets: string[] = [];
  for (const name of CREDENTIAL_HEADERS) {
    const secret = headers[name]?.toString().replace(/^bearer(?: +|$)/i, '');
    if (secret && !secrets.includes(secret)) secrets.push(secret);
  }
  return secrets.length > 0 ? `key-${hash('sha256', secrets.join('\n')).slice(0, 32)}` : undefined;
}

/** Those of the keyed headers that must match as they are. The others name the caller or speak to the cache. */
export function scopedHeaders(
  keyedHeaders: IncomingHttpHeaders,
  { endUser, scopeHeaders }: CallerSettings,
): JsonObject {
  const scoped: JsonObject = {};
  for (const name in keyedHeaders) {
    const readApart = CREDENTIAL_HEADERS.includes(name) || CONTROL_HEADERS.includes(name) || name === endUser.header;
    if (!readApart || SCOPE_HEADERS.includes(name) || scopeHeaders.includes(name)) scoped[name] = keyedHeaders[name];
  }
  return scoped;
}

/** Node reads a header as Latin-1. Clients write it so, or as UTF-8. */
function headerText(value: string | string[]): string {
  const bytes = Buffer.from(String(value), 'latin1');
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
}

function tenantIn(headers: IncomingHttpHeaders, name: string): string {
  const tenant = headerText(headers[name] ?? '');
  if (tenant.length <= LONGEST_TENANT) return tenant;
  throw new HttpError(400, 'invalid_header', `${name} must be at most ${LONGEST_TENANT} characters`);
}

/** The credential's principal, narrowed to its tenant where `tenantHeader` is set. */
export function ownerOfRequest(
  headers: IncomingHttpHeaders,
  keylessPrincipal: string | undefined,
  { tenantHeader, fixedPrincipal }: CallerSettings,
): string | { bypass: Reason } {
  const principal = fixedPrincipal ?? principalOf(headers) ?? keylessPrincipal;
  if (principal === undefined) return { bypass: 'no_credential' };
  if (tenantHeader === undefined) return principal;
  const tenant = tenantIn(headers, tenantHeader);
  return tenant ? tenantPrincipal(principal, tenant) : { bypass: 'no_tenant' };
}

/**
 * Who is asking, or why that is not known well enough to cache. `headers` are the keyed ones, `endUserFields` come from the request's body, and
 * `keylessPrincipal` owns the requests that carry no credential.
 */
export function identifyCaller(
  headers: IncomingHttpHeaders,
  endUserFields: JsonObject,
  keylessPrincipal: string | undefined,
  settings: CallerSettings,
): Caller | { bypass: Reason } {
  const principal = ownerOfRequest(headers, keylessPrincipal, settings);
  if (typeof principal !== 'string') return principal;

  const { header, shared, required } = settings.endUser;
  const endUser = header && headers[header] ? { ...endUserFields, header: headers[header] } : endUserFields;
  if (required && !Object.values(without(endUser, ['tags'])).some(Boolean)) return { bypass: 'no_end_user' };

  const scoped = scopedHeaders(headers, settings);
  const { user, safety_identifier, user_id } = endUserFields;
  return {
    principal,
    headers: settings.fixedPrincipal ? { ...scoped, authorization: principalOf(headers) ?? '' } : scoped,
    // Anthropic's `metadata` names the end user, but may hold a gateway's routing too.
    endUser: shared ? (routingTags(endUser) ?? {}) : endUser,
    endUsers: userNames([user, safety_identifier, user_id, header && headerText(headers[header] ?? '')]),
  };
}
