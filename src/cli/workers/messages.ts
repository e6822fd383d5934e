import type { MetricObjectWithValues, MetricValue } from 'prom-client';
import { withDeadline } from '../../core/deadline.js';
import type { ErrorCode } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';

export type Readings = MetricObjectWithValues<MetricValue<string>>[];

export type ToWorker =
  | { type: 'start'; options: JsonObject }
  | { type: 'reload'; options: JsonObject }
  | { type: 'read-metrics'; id: number }
  | { type: 'combined-metrics'; id: number; text: string };

export type ToPrimary =
  | { type: 'loaded' }
  | { type: 'listening'; url: string }
  | { type: 'failed'; code: ErrorCode; message: string }
  | { type: 'log'; lines: string }
  | { type: 'notice'; message: string }
  | { type: 'readings'; id: number; readings: Readings }
  | { type: 'combine-metrics'; id: number };

/** Matches the answers that come over a process's channel with their questions. */
export class Questions<Answer> {
  readonly #waiting = new Map<number, (answer: Answer) => void>();
  #nextId = 0;

  async ask(send: (id: number) => void, limitMs: number): Promise<Answer> {
    const id = this.#nextId++;
    const answered = new Promise<Answer>((resolve) => this.#waiting.set(id, resolve));
    send(id);
    return withDeadline(answered, limitMs, 'the other process').finally(() => this.#waiting.delete(id));
  }

  answer(id: number, answer: Answer): void {
    this.#waiting.get(id)?.(answer);
  }
}
