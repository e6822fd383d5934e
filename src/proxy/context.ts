import type { IncomingHttpHeaders } from 'node:http';
import type { Service } from '../service.js';
import { Access } from './access.js';
import { DeletedResponses } from './deleted-responses.js';
import { Intake } from './intake.js';
import { headerPicker } from './keyed-headers.js';
import type { Metrics } from './metrics.js';
import type { ProxySettings } from './options.js';
import { Parser } from './parser.js';
import { Repeats } from './repeats.js';
import { SeenItems } from './seen-items.js';
import { StreamUsage } from './stream-usage.js';
import { Upstreams } from './upstreams.js';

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

export function createContext(settings: ProxySettings, service: Service, metrics: Metrics): ProxyContext {
  const { entries } = service;
  const upstreams = new Upstreams(settings, metrics.upstreamAnswered);
  return {
    settings,
    service,
    upstreams,
    access: new Access(settings, entries, upstreams),
    deletedResponses: new DeletedResponses(entries),
    seenItems: new SeenItems(entries),
    streamUsage: new StreamUsage(),
    keyedHeaders: headerPicker(settings),
    intake: new Intake(settings),
    parser: new Parser(),
    repeats: new Repeats(entries),
    metrics,
  };
}
