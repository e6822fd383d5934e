import type { ServerResponse } from 'node:http';
import { type Logger, pino } from 'pino';
import { clock } from '../core/clock.js';
import type { Exchange } from './exchange.js';
import { type Decided, decidedIn } from './headers.js';
import type { ProxySettings } from './options.js';

/** One write for many lines is what makes a line cheap. */
const BATCH_CHARACTERS = 64 * 1024;
const FLUSH_AFTER_MS = 50;
const LONGEST_MODEL = 200;
const MOST_HIT_LOGGERS = 256;
/** As nginx logs a client that left before its answer began. */
const CLIENT_LEFT = 499;

/** Takes whole lines. Returns false if it had to drop them. */
export type WriteLines = (lines: string) => boolean;

/** The method and the pattern of a route. A request's own path may hold an id, and its query a key. */
export type Route = string;

type Logged = Pick<Exchange, 'response' | 'model' | 'hit'>;

const statusOf = (response: ServerResponse): number => (response.headersSent ? response.statusCode : CLIENT_LEFT);

/** One JSON line for each request, which holds no key, prompt or answer. */
export class RequestLog {
  readonly #logger: Logger;
  readonly #write: WriteLines;
  /** By model, a logger that has already serialised all that the next hit is likely to share with the last. */
  readonly #forHits = new Map<string | undefined, { route: Route; reason: Decided['reason']; logger: Logger }>();
  readonly #atExit = (): void => this.flush();
  #batch = '';
  #lines = 0;
  #dropped = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(level: ProxySettings['logLevel'], write: WriteLines) {
    this.#write = write;
    this.#logger = pino(
      { level, base: { pid: process.pid }, timestamp: () => `,"time":${clock.now()}` },
      { write: (line) => this.#add(line) },
    );
    process.on('exit', this.#atExit);
  }

  /** Writes the request's line once its response has ended. `usual` is the level if all goes well. */
  follow(route: Route, logged: Logged, usual: 'info' | 'debug' = 'info'): void {
    const startedAt = performance.now();
    logged.response.on('close', () => {
      const { response, model, hit } = logged;
      const ms = Math.round(100 * (performance.now() - startedAt)) / 100;
      const whole = response.writableFinished;
      if (hit && whole) return this.#loggerForHit(route, model, hit).info({ id: hit.id, ms });
      const status = statusOf(response);
      const { status: cache, reason, id } = hit ?? decidedIn(response);
      const level = status >= 500 ? 'error' : status >= 400 || !whole ? 'warn' : usual;
      const cutOff = !whole || undefined;
      this.#logger[level]({ route, model: model?.slice(0, LONGEST_MODEL), status, cache, reason, id, ms, cutOff });
    });
  }

  flush(): void {
    clearTimeout(this.#timer);
    const [batch, lines] = [this.#batch, this.#lines];
    [this.#batch, this.#lines, this.#timer] = ['', 0, undefined];
    if (lines === 0) return;
    if (!this.#write(batch)) this.#dropped += lines;
  }

  /** How many lines were lost to a reader that could not keep up. */
  get dropped(): number {
    return this.#dropped;
  }

  close(): void {
    process.off('exit', this.#atExit);
    this.flush();
  }

  #add(line: string): void {
    this.#batch += line;
    this.#lines++;
    if (this.#batch.length >= BATCH_CHARACTERS) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), FLUSH_AFTER_MS);
  }

  #loggerForHit(route: Route, named: string | undefined, { reason }: Decided): Logger {
    const model = named?.slice(0, LONGEST_MODEL);
    const last = this.#forHits.get(model);
    if (last?.route === route && last.reason === reason) return last.logger;
    if (this.#forHits.size >= MOST_HIT_LOGGERS) this.#forHits.clear();
    const logger = this.#logger.child({ route, model, status: 200, cache: 'HIT', reason });
    this.#forHits.set(model, { route, reason, logger });
    return logger;
  }
}
