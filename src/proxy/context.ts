import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Service } from '../service.js';
import type { Access } from './access.js';
import type { DeletedResponses } from './deleted-responses.js';
import type { Intake } from './intake.js';
import type { Metrics } from './metrics.js';
import type { ProxySettings } from './options.js';
import type { Parser } from './parser.js';
import type { Repeats } from './repeats.js';
import type { StreamUsage } from './stream-usage.js';
import type { Upstreams } from './upstreams.js';

/** What the routes work with. */
export interface ProxyContext {
  readonly settings: ProxySettings;
  readonly service: Service;
  readonly upstreams: Upstreams;
  readonly access: Access;
  readonly deletedResponses: DeletedResponses;
  readonly streamUsage: StreamUsage;
  keyedHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders;
  readonly intake: Intake;
  readonly parser: Parser;
  readonly repeats: Repeats;
  readonly metrics: Metrics;
}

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
