import type { ProtocolName } from '../../protocols/index.js';

const KINDS = {
  '/chat/completions': 'chat',
  '/responses': 'responses',
  '/messages': 'messages',
  '/embeddings': 'embeddings',
} as const;

/** Other APIs have paths that end in `/messages`, so Anthropic's is known by its `/v1`. */
const MODEL_PATH =
  /^(.*?)(\/openai\/deployments\/([^/]+))?(\/chat\/completions|\/responses|\/embeddings|(?<=\/v1)\/messages)$/;
const RESPONSE_PATH = /^(.*)(\/responses\/[^/]+)$/;

/** A call as the proxy would have got it, so that both make the same keys. */
export interface FetchRoute {
  /** `deletion` is of a stored Response, which must leave the cache too. */
  kind: ProtocolName | 'embeddings' | 'deletion';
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
    return { kind: 'deletion', name: 'DELETE /v1/responses/*', base: origin + prefix, target, deployment: undefined };
  }
  const [, prefix = '', azure, deployment, path] = (method === 'POST' && MODEL_PATH.exec(pathname)) || [];
  if (path === undefined) return undefined;
  const kind = KINDS[path as keyof typeof KINDS];
  const base = origin + (kind === 'messages' ? prefix.replace(/\/v1$/, '') : prefix);
  return { kind, name: `POST /v1${path}`, base, target: (azure ?? '/v1') + path + search, deployment };
}
