import cluster from 'node:cluster';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { messageOf, VetocacheError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { packagePath } from '../../core/package-path.js';
import type { ProxySettings } from '../../proxy/options.js';
import { availableThreads } from '../../search/threads.js';
import { isMemory, SERVER_STORES } from '../../stores/open-store.js';
import { printLines } from '../log-output.js';
import { CombinedMetrics } from './combined-metrics.js';
import { type Primary, WorkerProcess } from './worker-process.js';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;
/** For closing the store and the models, after the requests' own grace. */
const CLOSING_MS = 5000;
const REPEAT_SILENCE_MS = 5000;

export interface Serving {
  url: string;
  /** Takes new values for the options that can change without a restart. */
  reload(changed: JsonObject): void;
  close(): Promise<void>;
}

/** Keeps a number of workers serving. It handles no request itself. */
class Supervisor implements Primary {
  options: JsonObject;
  readonly #alive = new Set<WorkerProcess>();
  readonly #metrics = new CombinedMetrics();
  readonly #said = new LRUCache<string, true>({ max: 100, ttl: REPEAT_SILENCE_MS });
  #stopping = false;

  constructor(options: JsonObject) {
    this.options = options;
  }

  /** Workers meet the same faults at the same time, and one line is enough. */
  notify(message: string): void {
    if (this.#said.has(message)) return;
    this.#said.set(message, true);
    console.warn(`vetocache: ${message}`);
  }

  /** Workers that wrote to one pipe themselves would tear each other's lines. */
  print(lines: string): void {
    if (!printLines(lines)) this.#metrics.droppedLogLines.inc(lines.split('\n').length - 1);
  }

  metricsText(): Promise<string> {
    return this.#metrics.text();
  }

  /** Gives the worker's URL. Once it has listened, it is replaced whenever it ends. */
  async addWorker(pauseMs = FIRST_PAUSE_MS): Promise<string> {
    const worker = new WorkerProcess(this);
    this.#alive.add(worker);
    worker.ended.then(() => this.#alive.delete(worker));
    const url = await worker.listening;
    const since = performance.now();
    this.#metrics.join(worker);
    worker.ended.then((fate) => {
      this.#metrics.leave(worker);
      if (this.#stopping) return;
      this.notify(`worker ${worker.pid} ended with ${fate}; starting another`);
      void this.#replace(performance.now() - since > LONGEST_PAUSE_MS ? FIRST_PAUSE_MS : pauseMs);
    });
    return url;
  }

  /** Workers that start later get the new values too. */
  reload(changed: JsonObject): void {
    this.options = { ...this.options, ...changed };
    for (const worker of this.#alive) worker.reload(this.options);
  }

  async stop(limitMs: number): Promise<void> {
    this.#stopping = true;
    await Promise.all([...this.#alive].map((worker) => worker.stop(limitMs)));
  }

  /** The pause doubles while workers keep failing, so that a fault at start-up does not take every core. */
  async #replace(pauseMs: number): Promise<void> {
    await sleep(pauseMs, undefined, { ref: false });
    if (this.#stopping) return;
    const longer = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
    await this.addWorker(longer).catch((error) => {
      if (this.#stopping) return;
      this.notify(`a worker did not start: ${messageOf(error)}`);
      void this.#replace(longer);
    });
  }
}

/** Port 0 is settled once, so that the address outlives the workers. */
async function freePort(host: string): Promise<number> {
  const server = createServer().listen(0, host);
  await once(server, 'listening').catch((cause) => {
    throw new VetocacheError('INVALID_OPTIONS', `cannot listen on ${host}: ${messageOf(cause)}`, { cause });
  });
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** `given` are the options that `settings` were read from. Every worker gets them, whatever their file holds by then. */
export async function startWorkers(settings: ProxySettings, given: JsonObject): Promise<Serving> {
  const { workers, store, host, shutdownGraceMs } = settings;
  if (isMemory(store)) {
    throw new VetocacheError(
      'INVALID_OPTIONS',
      `workers cannot share the store "memory"; use a file, ${SERVER_STORES}`,
    );
  }
  const threads = Math.max(1, Math.floor((settings.threads ?? availableThreads()) / workers));
  const supervisor = new Supervisor({ ...given, threads, port: settings.port || (await freePort(host)) });
  cluster.setupPrimary({
    exec: packagePath('dist', 'cli', 'workers', 'worker.js'),
    args: [],
    serialization: 'advanced',
  });
  // Holds the process open while every worker is between two lives.
  const staying = setInterval(() => {}, LONGEST_PAUSE_MS);
  const close = (): Promise<void> =>
    supervisor.stop(shutdownGraceMs + CLOSING_MS).finally(() => clearInterval(staying));
  try {
    // The first goes alone, so that a model is downloaded once and a mistake is reported once.
    const url = await supervisor.addWorker();
    await Promise.all(Array.from({ length: workers - 1 }, () => supervisor.addWorker()));
    return { url, close, reload: (changed) => supervisor.reload(changed) };
  } catch (error) {
    await close();
    throw error;
  }
}
