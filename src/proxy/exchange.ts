import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';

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
}
