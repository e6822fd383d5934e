import { LRUCache } from 'lru-cache';
import { clock } from '../../core/clock.js';
import type { Beginning } from './trajectories.js';

const REMEMBERED_RUNS = 100_000;
const RUNS_PER_GOAL = 1000;
const LONGEST_RUN_MS = 3_600_000;
/** A lookup that is never followed by a store must not hold up later runs on its goal for long. */
const ABANDONED_AFTER_MS = 600_000;

type Open = Beginning & { at: number };

function earliestOf(runs: readonly Beginning[]): Beginning {
  const stamps = runs.flatMap(({ since }) => since ?? []);
  const expiries = runs.flatMap(({ expiresAt }) => expiresAt ?? []);
  return {
    since: stamps.length === runs.length ? Math.min(...stamps) : undefined,
    expiresAt: expiries.length > 0 ? Math.min(...expiries) : undefined,
  };
}

/** The runs under way on each goal. A request that does not say which is its own is taken for the earliest. */
export class OpenRuns {
  readonly #byGoal = new LRUCache<string, Open[]>({
    maxSize: REMEMBERED_RUNS,
    sizeCalculation: (runs) => runs.length,
    ttl: LONGEST_RUN_MS,
  });

  earliest(goal: string): Beginning | undefined {
    const runs = this.#byGoal.get(goal);
    return runs && earliestOf(runs);
  }

  open(goal: string, beginning: Beginning): void {
    const at = clock.now();
    const runs = (this.#byGoal.get(goal) ?? []).filter((run) => at - run.at < ABANDONED_AFTER_MS);
    this.#byGoal.set(goal, [...runs, { ...beginning, at }].slice(0, RUNS_PER_GOAL));
  }

  /** Without `known`, any of the runs may have ended, so the earliest stays for those that are left. */
  close(goal: string, known: Beginning | undefined): void {
    const runs = this.#byGoal.get(goal) ?? [];
    const ended = known
      ? runs.findLastIndex(({ since, expiresAt }) => since === known.since && expiresAt === known.expiresAt)
      : runs.length - 1;
    const [first, ...others] = runs.filter((_, at) => at !== ended);
    if (first) this.#byGoal.set(goal, [known ? first : { ...first, ...earliestOf(runs) }, ...others]);
    else this.#byGoal.delete(goal);
  }
}
