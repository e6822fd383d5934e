import type { Dispatcher } from 'undici';
import { messageOf } from '../core/errors.js';

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

export interface OutgoingRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

/** One for each setting of the variables, so that connections are kept between calls. */
const dispatchers = new Map<string, Dispatcher>();

/** As curl does, this takes `host:port` for an HTTP proxy. */
function proxyIn(variable: string): string {
  const value = process.env[variable.toLowerCase()] || process.env[variable] || '';
  return value === '' || value.includes('://') ? value : `http://${value}`;
}

/**
 * `fetch` for the calls that vetocache makes on its own behalf. Unlike Node's, it honours `HTTPS_PROXY`, `HTTP_PROXY`
 * and `NO_PROXY`. A plain-HTTP server on this host is always reached directly.
 */
export async function outgoingFetch(address: string | URL, request: OutgoingRequest = {}): Promise<Response> {
  const url = new URL(address);
  const [httpProxy, httpsProxy] = [proxyIn('HTTP_PROXY'), proxyIn('HTTPS_PROXY')];
  const isLocal = url.protocol === 'http:' && LOOPBACK.test(url.hostname);
  if (isLocal || !(httpProxy || httpsProxy)) return fetch(url, request);
  const undici = await import('undici');
  const setting = `${httpProxy} ${httpsProxy}`;
  const dispatcher = dispatchers.get(setting) ?? new undici.EnvHttpProxyAgent({ httpProxy, httpsProxy });
  dispatchers.set(setting, dispatcher);
  return (await undici.fetch(url, { ...request, dispatcher })) as unknown as Response;
}

/** `fetch` says only "fetch failed", and keeps what went wrong as the cause. */
export function fetchFailure(error: unknown): string {
  let root = error;
  while (root instanceof Error && root.cause && messageOf(root.cause)) root = root.cause;
  return messageOf(root);
}
