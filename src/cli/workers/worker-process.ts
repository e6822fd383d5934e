import cluster, { type Worker } from 'node:cluster';
import { VetocacheError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { Questions, type Readings, type ToPrimary, type ToWorker } from './messages.js';

const READING_LIMIT_MS = 2000;

export interface Primary {
  options: JsonObject;
  notify(message: string): void;
  print(lines: string): void;
  metricsText(): Promise<string>;
}

/**
 * Node's primary keeps a connection open until the worker that it was handed to confirms. If that worker dies first,
 * the client would wait for ever; closing makes it retry. A worker is handed one connection at a time.
 */
function closeUnconfirmedConnection({ process: child }: Worker): void {
  const send = child.send.bind(child) as (...parameters: unknown[]) => boolean;
  let latest: { close(): void } | undefined;
  child.send = (message: unknown, ...rest: unknown[]): boolean => {
    if ((message as { act?: string }).act === 'newconn') latest = rest[0] as typeof latest;
    return send(message, ...rest);
  };
  child.once('exit', () => latest?.close());
}

/** One worker, as the primary sees it. */
export class WorkerProcess {
  /** Gives its URL, or rejects with the reason why it did not start. */
  readonly listening: Promise<string>;
  /** Gives its signal or exit code. */
  readonly ended: Promise<string>;
  /** Its metrics when it last answered. */
  readings: Readings = [];
  readonly #worker = cluster.fork();
  readonly #reading = new Questions<Readings>();

  constructor(primary: Primary) {
    const worker = this.#worker;
    closeUnconfirmedConnection(worker);
    // Writing to a worker that has just died fails, and its end says all there is to say.
    worker.on('error', () => {});
    this.ended = new Promise((resolve) =>
      worker.process.once('close', (code, signal) => resolve(signal ?? `code ${code}`)),
    );
    this.listening = new Promise((resolve, reject) => {
      worker.on('message', async (message: ToPrimary) => {
        switch (message.type) {
          case 'loaded':
            return this.#send({ type: 'start', options: primary.options });
          case 'listening':
            return resolve(message.url);
          case 'failed':
            return reject(new VetocacheError(message.code, message.message));
          case 'log':
            return primary.print(message.lines);
          case 'notice':
            return primary.notify(message.message);
          case 'readings':
            return this.#reading.answer(message.id, message.readings);
          case 'combine-metrics':
            return this.#send({ type: 'combined-metrics', id: message.id, text: await primary.metricsText() });
        }
      });
      this.ended.then((fate) => reject(new VetocacheError('CLOSED', `a worker ended with ${fate} as it started`)));
    });
  }

  get pid(): number | undefined {
    return this.#worker.process.pid;
  }

  /** A worker that is stuck keeps its last readings, so that it does not take `/metrics` with it. */
  async refreshReadings(): Promise<void> {
    const asked = this.#reading.ask((id) => this.#send({ type: 'read-metrics', id }), READING_LIMIT_MS);
    this.readings = (await Promise.race([asked, this.ended.then(() => {})]).catch(() => {})) ?? this.readings;
  }

  reload(options: JsonObject): void {
    this.#send({ type: 'reload', options });
  }

  async stop(limitMs: number): Promise<void> {
    this.#worker.process.kill('SIGTERM');
    const deadline = setTimeout(() => this.#worker.process.kill('SIGKILL'), limitMs);
    await this.ended;
    clearTimeout(deadline);
  }

  #send(message: ToWorker): void {
    this.#worker.send(message);
  }
}
