import { clock } from '../core/clock.js';
import type { Counts } from './tally.js';

const TICK_MS = 1000;
const STEPS = 60;
/** Sixty steps make two minutes, an hour and a day. */
const STEP_SECONDS = [2, 60, 1440];

/**
 * `refused` was turned down by the gate, a vote or a report; `cold` is any other miss.
 * In shadow mode these are what serving would have given.
 */
export type Traffic = Record<
  'exact' | 'semantic' | 'consensus' | 'coalesced' | 'refused' | 'cold' | 'bypassed',
  number
>;

export interface TrafficOverTime {
  stepSeconds: number;
  /** Oldest first. `time` is a step's start, in epoch milliseconds. */
  steps: ({ time: number } & Traffic)[];
}

/** Traffic by the length of a step and then by its start. Steps begin on the clock, so processes can add them up. */
export type Steps = Record<number, Record<number, Traffic>>;

const noTraffic = (): Traffic => ({
  exact: 0,
  semantic: 0,
  consensus: 0,
  coalesced: 0,
  refused: 0,
  cold: 0,
  bypassed: 0,
});

export function trafficOf({ requests, reasons }: Pick<Counts, 'requests' | 'reasons'>): Traffic {
  const refusals = Object.entries(reasons).filter(([reason]) => /:|^(?:reported_wrong|error_budget)$/.test(reason));
  const refused = refusals.reduce((sum, [, count]) => sum + count, 0);
  const { exact = 0, semantic = 0, consensus = 0 } = reasons;
  const cold = requests.MISS - refused;
  return { exact, semantic, consensus, coalesced: requests.COALESCED, refused, cold, bypassed: requests.BYPASS };
}

function startsOf(stepSeconds: number): number[] {
  const latest = Math.floor(clock.now() / (stepSeconds * 1000));
  return Array.from({ length: STEPS }, (_, step) => (latest - STEPS + 1 + step) * stepSeconds * 1000);
}

/** Without the steps that have left the chart. */
export function recent(steps: Steps): Steps {
  const kept = (seconds: number): Steps[number] =>
    Object.fromEntries(startsOf(seconds).map((time) => [time, steps[seconds]?.[time] ?? noTraffic()]));
  return Object.fromEntries(STEP_SECONDS.map((seconds) => [seconds, kept(seconds)]));
}

export function overTime(steps: Steps): TrafficOverTime[] {
  return STEP_SECONDS.map((stepSeconds) => ({
    stepSeconds,
    steps: startsOf(stepSeconds).map((time) => ({ time, ...(steps[stepSeconds]?.[time] ?? noTraffic()) })),
  }));
}

/** Reads the running totals once a second, so that it costs a request nothing. */
export class Timeline {
  readonly #read: () => Traffic;
  readonly #steps: Steps = {};
  readonly #ticking = setInterval(() => this.#tick(), TICK_MS).unref();
  #last = noTraffic();

  constructor(read: () => Traffic) {
    this.#read = read;
  }

  steps(): Steps {
    this.#tick();
    return this.#steps;
  }

  stop(): void {
    clearInterval(this.#ticking);
  }

  #tick(): void {
    const [before, now] = [this.#last, this.#read()];
    this.#last = now;
    const changed = (Object.keys(now) as (keyof Traffic)[]).filter((outcome) => now[outcome] !== before[outcome]);
    if (changed.length === 0) return;
    for (const stepSeconds of STEP_SECONDS) {
      const starts = startsOf(stepSeconds);
      const kept = Object.fromEntries(starts.map((time) => [time, this.#steps[stepSeconds]?.[time] ?? noTraffic()]));
      const latest = kept[starts.at(-1) as number] as Traffic;
      for (const outcome of changed) latest[outcome] += now[outcome] - before[outcome];
      this.#steps[stepSeconds] = kept;
    }
  }
}
