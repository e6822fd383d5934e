import type { IncomingHttpHeaders } from 'node:http';
import { withDeadline } from '../core/deadline.js';
import type { Entries } from '../entries/entries.js';
import { Cors } from './cors.js';
import { type Credential, Credentials } from './credentials.js';
import type { Exchange } from './exchange.js';
import { FRAMING_HEADERS, forwardedHeaders } from './headers.js';
import type { ProxySettings } from './options.js';
import { CHECK_HEADER, type Upstream, type Upstreams } from './upstreams.js';

/** How long a hit waits for a check. The check itself goes on, so that a late 401 still counts. */
const LONGEST_WAIT_MS = 500;
const LONGEST_CHECK_MS = 10_000;
const NOT_FOR_A_CHECK = [...FRAMING_HEADERS, 'content-type', 'idempotency-key'];

export interface Visit {
  exchange: Exchange;
  upstream: Upstream;
  credential: Credential | undefined;
}

/** A route that costs nothing, and needs a key. */
function freeTarget({ target }: Exchange, { origin }: Upstream): string {
  // OpenRouter lists its models to anybody.
  if (origin === 'https://openrouter.ai') return '/v1/key';
  const [, prefix, query = ''] = /^(\/openai\/v1|\/openai|\/v1)\/[^?]*(\?.*)?$/s.exec(target) ?? [];
  return `${prefix}/models${query}`;
}

/** Holds a hit to the terms that upstream would set: a key that it accepts, and its CORS headers. */
export class Access {
  readonly credentials: Credentials;
  readonly #cors = new Cors();
  readonly #upstreams: Upstreams;
  readonly #checks = new Map<string, Promise<void>>();

  constructor(settings: ProxySettings, entries: Entries, upstreams: Upstreams) {
    this.credentials = new Credentials(settings, entries);
    this.#upstreams = upstreams;
  }

  isRejected({ credential }: Visit): boolean {
    return this.credentials.standing(credential) === 'rejected';
  }

  corsHeaders({ exchange, upstream }: Visit): IncomingHttpHeaders | undefined {
    const { origin } = exchange.request.headers;
    return origin === undefined ? undefined : this.#cors.headersFor(upstream, origin);
  }

  /** Whether `check` must come before a hit. */
  needsCheck(visit: Visit): boolean {
    if (this.credentials.standing(visit.credential) === 'unchecked') return true;
    return visit.exchange.request.headers.origin !== undefined && !this.corsHeaders(visit);
  }

  /** Asks upstream by a free call, which requests alike share. Never throws. */
  check(visit: Visit): Promise<void> {
    const name = `${visit.credential?.account ?? visit.upstream.url} ${visit.exchange.request.headers.origin}`;
    let checking = this.#checks.get(name);
    if (!checking) {
      checking = withDeadline(this.#ask(visit), LONGEST_WAIT_MS, 'upstream')
        .catch(() => this.#checked(visit, undefined, {}))
        .finally(() => this.#checks.delete(name));
      this.#checks.set(name, checking);
    }
    return checking;
  }

  /** Learns from upstream's reply on a model's route. `sentAt` is by `performance.now()`. */
  answered(
    { exchange, upstream, credential }: Visit,
    status: number,
    headers: IncomingHttpHeaders,
    sentAt: number,
  ): void {
    const { origin } = exchange.request.headers;
    if (credential && status === 401) this.credentials.reject(credential);
    if (status !== 200) return;
    if (credential) this.credentials.accept(credential, sentAt);
    if (origin !== undefined) this.#cors.learn(upstream, origin, headers);
  }

  /** Learns from upstream's reply on any other route. */
  passed({ exchange, upstream, credential }: Visit, status: number, headers: IncomingHttpHeaders): void {
    const { origin } = exchange.request.headers;
    if (credential && status === 401) this.credentials.reject(credential);
    if (origin !== undefined && status < 300) this.#cors.learnIfUnknown(upstream, origin, headers);
  }

  async #ask(visit: Visit): Promise<void> {
    const { exchange, upstream } = visit;
    const { statusCode, headers, body } = await this.#upstreams.send(upstream, {
      method: 'GET',
      target: freeTarget(exchange, upstream),
      headers: { ...forwardedHeaders(exchange.request.headers, NOT_FOR_A_CHECK), [CHECK_HEADER]: '1' },
      body: undefined,
      signal: AbortSignal.timeout(LONGEST_CHECK_MS),
    });
    body.on('error', () => {}).resume();
    this.#checked(visit, statusCode, headers);
  }

  #checked({ exchange, upstream, credential }: Visit, status: number | undefined, headers: IncomingHttpHeaders): void {
    const { origin } = exchange.request.headers;
    if (credential) this.credentials.checked(credential, status);
    if (origin !== undefined) this.#cors.learnIfUnknown(upstream, origin, headers);
  }
}
