import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { JsonObject } from '../core/json.js';
import type { Reason } from '../core/reasons.js';
import type { ProxySettings } from './options.js';

const CREDENTIAL_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key', 'ocp-apim-subscription-key'];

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

type CallerSettings = Pick<ProxySettings, 'endUser' | 'scopeHeaders'>;

/** Every header that `identifyCaller` reads. */
export function callerHeaders({ endUser, scopeHeaders }: CallerSettings): string[] {
  return [...CREDENTIAL_HEADERS, ...SCOPE_HEADERS, ...scopeHeaders, ...(endUser.header ? [endUser.header] : [])];
}

export interface Caller {
  principal: string;
  /** The headers that must match, by name. */
  headers: JsonObject;
  /** Whatever names the end user; empty where the operator shares answers between them. */
  endUser: JsonObject;
  /** The end user's names as one text, whether or not answers are shared. */
  endUserName: string | undefined;
}

/** A hash of the credential, which is all that the proxy keeps of it. */
function principalOf(headers: IncomingHttpHeaders): string | undefined {
  const secrets: string[] = [];
  for (const name of CREDENTIAL_HEADERS) {
    const secret = headers[name]?.toString().replace(/^bearer(?: +|$)/i, '');
    if (secret && !secrets.includes(secret)) secrets.push(secret);
  }
  return secrets.length > 0 ? `key-${hash('sha256', secrets.join('\n')).slice(0, 32)}` : undefined;
}

function nameOf({ user, safety_identifier, user_id, header }: JsonObject): string | undefined {
  const names = [user, safety_identifier, user_id, header].filter(Boolean);
  if (names.length === 0) return undefined;
  return [...new Set(names.map((name) => (typeof name === 'string' ? name : JSON.stringify(name))))].join('\n');
}

/**
 * Who is asking, or why that is not known well enough to cache. `endUserFields` come from the request's body, and
 * `keylessPrincipal` owns the requests that carry no credential.
 */
export function identifyCaller(
  headers: IncomingHttpHeaders,
  endUserFields: JsonObject,
  keylessPrincipal: string | undefined,
  settings: CallerSettings,
): Caller | { bypass: Reason } {
  const principal = principalOf(headers) ?? keylessPrincipal;
  if (principal === undefined) return { bypass: 'no_credential' };

  const { header, shared, required } = settings.endUser;
  const endUser = header && headers[header] ? { ...endUserFields, header: headers[header] } : endUserFields;
  if (required && !Object.values(endUser).some(Boolean)) return { bypass: 'no_end_user' };

  const scoped: JsonObject = {};
  for (const names of [SCOPE_HEADERS, settings.scopeHeaders]) {
    for (const name of names) if (headers[name] !== undefined) scoped[name] = headers[name];
  }
  return { principal, headers: scoped, endUser: shared ? {} : endUser, endUserName: nameOf(endUser) };
}
