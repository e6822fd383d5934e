import type { Query } from '../cache/query.js';
import { VetocacheError } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import type { Reason } from '../core/reasons.js';
import { type Request, wrapContext } from '../core/request.js';
import { identifyCaller } from './caller.js';
import type { ProxyContext } from './context.js';
import { readControls } from './controls.js';
import type { Exchange } from './exchange.js';
import type { Upstream } from './upstreams.js';

/** What a request's body says. The rest of a `Request` comes from its path and headers. */
export type Asked = Omit<Request, 'principal' | 'model'>;

/** Keys what a caller asks for, each under everything about the exchange that must match. */
export function queriesFor(
  { settings, service }: Pick<ProxyContext, 'settings' | 'service'>,
  { keyedHeaders, target, deployment }: Pick<Exchange, 'keyedHeaders' | 'target' | 'deployment'>,
  upstream: Upstream,
  body: { model: string; endUser: JsonObject; asked: readonly Asked[] },
): Query[] | { bypass: Reason } {
  const controls = readControls(keyedHeaders);
  const caller = identifyCaller(keyedHeaders, body.endUser, upstream.principal, settings);
  if ('bypass' in caller) return caller;
  const { principal, headers, endUser, endUsers } = caller;
  const model = body.model || (deployment ?? '');
  try {
    return body.asked.map((asked) => {
      const wrapped = wrapContext(asked, (body) => ({ body, endUser, headers, path: target, upstream: upstream.url }));
      return service.query(Object.assign({}, asked, controls, wrapped, { principal, model, deployment, endUsers }));
    });
  } catch (error) {
    if (error instanceof VetocacheError && error.code === 'INVALID_REQUEST') return { bypass: 'unsupported' };
    throw error;
  }
}
