import type { RequestListener } from 'node:http';
import type { QuietReply } from './quiet-tenant.js';
import type { Tenant } from './tenant.js';

/** A claim about a run, with the figure behind it. */
export type Check = readonly [claim: string, holds: boolean];

/** In bytes, for the `serve` process. `live` is what its heap and buffers hold after a collection. */
export interface Memory {
  peak: number;
  rss: number;
  live: number;
}

/** A running proxy, as a scenario drives it. */
export interface RunningProxy {
  url: string;
  /** The tenant whose replies are reported. */
  busy: Tenant;
  /** Posts to a route under `/admin`. */
  admin(route: string, body: object): Promise<Response>;
  /** Collects garbage first, which pauses the proxy. */
  memory(): Promise<Memory>;
}

/** What was seen from outside during a load. */
export interface Observed {
  idle: Memory;
  quiet: QuietReply[];
  /** Whether `/health` ever said so. */
  degraded: boolean;
}

export interface Scenario {
  title: string;
  /** What `count` counts. */
  unit: string;
  /** It is run at this count, and at ten times as many. */
  count: number;
  /** Serves the mock's `/v1/embeddings`. */
  onEmbeddings?: RequestListener;
  /** For `serve`, where it is not to have its defaults. Files go in `folder`. */
  options?(setup: { upstreamUrl: string; folder: string; count: number }): object | Promise<object>;
  /** Applies the load. It returns the checks, which are made once the quiet tenant's replies are in. */
  run(proxy: RunningProxy, count: number): Promise<(observed: Observed) => Check[] | Promise<Check[]>>;
}

export const megabytes = (bytes: number): number => Math.round(bytes / 1e6);
