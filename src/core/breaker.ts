import { clock } from './clock.js';
import { messageOf } from './errors.js';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
// A dependency that passes its probe but fails real work would otherwise fill the log.
const QUIET_MS = 60_000;

export type Notify = (message: string) => void;

export const warn: Notify = (message) => console.warn(`vetocache: ${message}`);

interface BreakerSettings {
  subject: string;
  /** What users lose while the breaker is open. */
  consequence: string;
  probe: () => Promise<unknown>;
  notify: Notify;
}

/** Keeps requests away from a failing dependency, and probes it in the background until it works again. */
export class Breaker {
  readonly #settings: BreakerSettings;
  #open = false;
  #stopped = false;
  #timer: NodeJS.Timeout | undefined;
  #quietUntil = 0;
  #announced = false;

  constructor(settings: BreakerSettings) {
    this.#settings = settings;
  }

  get open(): boolean {
    return this.#open;
  }

  trip(cause: unknown): void {
    if (this.#open || this.#stopped) return;
    this.#open = true;
    const { subject, consequence, notify } = this.#settings;
    this.#announced = clock.now() >= this.#quietUntil;
    if (this.#announced) {
      this.#quietUntil = clock.now() + QUIET_MS;
      notify(`${subject} failed (${messageOf(cause)}); ${consequence} until it recovers`);
    }
    this.#probeAfter(FIRST_RETRY_MS);
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #probeAfter(delayMs: number): void {
    if (this.#stopped) return;
    this.#timer = setTimeout(async () => {
      try {
        await this.#settings.probe();
      } catch {
        return this.#probeAfter(Math.min(delayMs * 2, LONGEST_RETRY_MS));
      }
      this.#open = false;
      if (this.#announced) this.#settings.notify(`${this.#settings.subject} has recovered`);
    }, delayMs).unref();
  }
}
