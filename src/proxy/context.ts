import type { IncomingHttpHeaders } from 'node:http';
import type { Service } from '../service.js';
import type { Access } from './access.js';
import type { DeletedResponses } from './deleted-responses.js';
import type { Intake } from './intake.js';
import type { Metrics } from './metrics.js';
import type { ProxySettings } from './options.js';
import type { Parser } from './parser.js';
import type { Repeats } from './repeats.js';
import type { SeenItems } from './seen-items.js';
import type { StreamUsage } from './stream-usage.js';
import type { Upstreams } from './upstreams.js';

/** What the routes work with. */
export interface ProxyContext {
  readonly settings: ProxySettings;
  readonly service: Service;
  readonly upstreams: Upstreams;
  readonly access: Access;
  readonly deletedResponses: DeletedResponses;
  readonly seenItems: SeenItems;
  readonly streamUsage: StreamUsage;
  keyedHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders;
  readonly intake: Intake;
  readonly parser: Parser;
  readonly repeats: Repeats;
  readonly metrics: Metrics;
}
