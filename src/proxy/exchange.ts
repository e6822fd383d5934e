import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Decided } from './headers.js';
import type { Upstream } from './upstreams.js';

/** One request to a provider's route, and its response. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** The only headers that the cache may act on: the caller's identity and controls, and those that must match. */
  keyedHeaders: IncomingHttpHeaders;
  /** The path and query. */
  target: string;
  /** The model, where an Azure path names it. */
  deployment: string | undefined;
  /** In `cacheFetch`, where the caller's own address says it. */
  upstream?: Upstream | undefined;
  /** Noted on the way, for the log and the spans. Any other decision than a hit can be read from the response. */
  model?: string | undefined;
  hit?: Decided | undefined;
}
