import { AggregatorRegistry, Counter, Gauge, Registry } from 'prom-client';
import type { WorkerProcess } from './worker-process.js';

/** The metrics of all workers as those of one server. */
export class CombinedMetrics {
  readonly #own = new Registry();
  readonly #serving = new Set<WorkerProcess>();
  readonly #workers = new Gauge({
    name: 'vetocache_workers',
    help: 'Worker processes serving',
    registers: [this.#own],
  });
  readonly #restarts = new Counter({
    name: 'vetocache_worker_restarts_total',
    help: 'Worker processes that ended and were replaced',
    registers: [this.#own],
  });
  readonly droppedLogLines = new Counter({
    name: 'vetocache_dropped_log_lines_total',
    help: 'Lost to a slow reader',
    registers: [this.#own],
  });
  /** What departed workers had counted. Without it a total would fall, which Prometheus reads as a burst. */
  #departed: object[] = [];

  join(worker: WorkerProcess): void {
    this.#serving.add(worker);
  }

  leave(worker: WorkerProcess): void {
    this.#serving.delete(worker);
    this.#restarts.inc();
    const totals = worker.readings.filter(({ type }) => String(type) !== 'gauge');
    // An aggregate's metrics are plain objects whose `get` gives their readings at once.
    const merged = AggregatorRegistry.aggregate([this.#departed, totals]).getMetricsAsArray();
    this.#departed = merged.map((metric) => (metric as unknown as { get(): object }).get());
  }

  async text(): Promise<string> {
    await Promise.all([...this.#serving].map((worker) => worker.refreshReadings()));
    this.#workers.set(this.#serving.size);
    const own = await this.#own.getMetricsAsJSON();
    const current = [...this.#serving].map(({ readings }) => readings);
    return AggregatorRegistry.aggregate([...current, this.#departed, own]).metrics();
  }
}
