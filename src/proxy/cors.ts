import type { IncomingHttpHeaders } from 'node:http';
import { LRUCache } from 'lru-cache';
import type { Upstream } from './upstreams.js';

const ALLOW_ORIGIN = 'access-control-allow-origin';
const REMEMBERED_BYTES = 2 ** 20;
const REMEMBERED_MS = 3_600_000;

/** Another route's lack of CORS headers proves little, so upstream is soon asked again. */
const UNSURE_MS = 30_000;

const isCors = (name: string): boolean => name.startsWith('access-control-');

export const withoutCors = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !isCors(name)));

/** The CORS headers that each upstream gives each origin. The proxy has no policy of its own: a hit repeats these. */
export class Cors {
  readonly #given = new LRUCache<string, IncomingHttpHeaders>({
    maxSize: REMEMBERED_BYTES,
    sizeCalculation: (headers, key) => key.length + JSON.stringify(headers).length,
    ttl: REMEMBERED_MS,
  });

  /** Nothing, if upstream has not yet been seen to answer this origin. */
  headersFor({ url }: Upstream, origin: string): IncomingHttpHeaders | undefined {
    return this.#given.get(`${url} ${origin}`) ?? this.#given.get(url);
  }

  learn({ url }: Upstream, origin: string, reply: IncomingHttpHeaders, ttl = REMEMBERED_MS): void {
    const given = Object.fromEntries(Object.entries(reply).filter(([name]) => isCors(name)));
    if (reply[ALLOW_ORIGIN] && reply.vary) given.vary = reply.vary;
    this.#given.set(`${url} ${origin}`, given, { ttl });
    if (reply[ALLOW_ORIGIN] === '*') this.#given.set(url, given);
  }

  /** For the reply of another route, or to a preflight, which must not displace the headers that a model's route has shown. */
  learnIfUnknown(upstream: Upstream, origin: string, reply: IncomingHttpHeaders): void {
    const known = this.headersFor(upstream, origin);
    if (reply[ALLOW_ORIGIN] && !known?.[ALLOW_ORIGIN]) this.learn(upstream, origin, reply);
    else if (!known) this.learn(upstream, origin, reply, UNSURE_MS);
  }
}
