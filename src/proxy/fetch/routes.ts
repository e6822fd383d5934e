import { PROTOCOL_NAMES, PROTOCOLS, type ProtocolName } from '../../protocols/index.js';
import { anthropic, openai, type Vendor } from '../../protocols/vendor.js';

const ENDPOINTS = [
  ...PROTOCOL_NAMES.map((kind) => ({ kind, path: PROTOCOLS[kind].path, vendor: PROTOCOLS[kind].vendor })),
  { kind: 'embeddings' as const, path: '/embeddings', vendor: openai },
];

const AZURE_DEPLOYMENT = /\/openai\/deployments\/([^/]+)$/;
const RESPONSE_PATH = /^(.*)(\/responses\/[^/]+)$/;

/** A call as the proxy would have got it, so that both make the same keys. */
export interface FetchRoute {
  /** `deletion` is of a stored Response, which must leave the cache too. */
  kind: ProtocolName | 'embeddings' | 'deletion';
  vendor: Vendor;
  /** For a span's name. */
  name: string;
  /** As the proxy's `upstream` or `anthropicUpstream` would be written. */
  base: string;
  target: string;
  deployment: string | undefined;
}

/** Nothing, for a call that the cache has no part in. */
export function routeOf(method: string, address: string): FetchRoute | undefined {
  if (!URL.canParse(address)) return undefined;
  const { origin, pathname, search } = new URL(address);
  if (method === 'DELETE') {
    const [, prefix, path] = RESPONSE_PATH.exec(pathname) ?? [];
    if (path === undefined) return undefined;
    const target = `/v1${path}${search}`;
    const name = 'DELETE /v1/responses/*';
    return { kind: 'deletion', vendor: openai, name, base: origin + prefix, target, deployment: undefined };
  }
  if (method !== 'POST') return undefined;
  for (const { kind, path, vendor } of ENDPOINTS) {
    // Anthropic's base URL stops before `/v1`. That also tells its `/messages` from those of unrelated services.
    const ending = vendor === anthropic ? `/v1${path}` : path;
    if (!pathname.endsWith(ending)) continue;
    const prefix = pathname.slice(0, -ending.length);
    const azure = vendor === openai ? AZURE_DEPLOYMENT.exec(prefix) : null;
    const [base, target] = [origin + prefix.slice(0, azure?.index), (azure?.[0] ?? '/v1') + path + search];
    return { kind, vendor, name: `POST /v1${path}`, base, target, deployment: azure?.[1] };
  }
  return undefined;
}
