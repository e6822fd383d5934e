import { clock } from '../../core/clock.js';
import { digest, KEY_VERSION } from '../../core/keys.js';
import type { Entries, WriteTicket } from '../../entries/entries.js';
import type { TrajectoryStep } from './step.js';

/** A mark need only outlast the runs that overlap its write, since older trajectories are deleted. */
const MARK_LIFETIME_MS = 86_400_000;
const RETRY_EVERY_MS = 500;
/** Marked by every write. */
const ANYTHING = 'trajectory:anything';
/** Marked by a write that names no resource. */
const EVERYTHING = 'trajectory:everything';

export interface Owner {
  principal: string;
  namespace: string;
}

type Touching = Pick<TrajectoryStep, 'resources'>;

function named(steps: readonly Touching[]): string[] | undefined {
  if (steps.some(({ resources }) => !resources?.length)) return undefined;
  return [...new Set(steps.flatMap(({ resources = [] }) => resources))].map((name) => `trajectory:on:${digest(name)}`);
}

/** The marks that void these steps. They are also their entry's tags. */
export function dependenciesOf(steps: readonly Touching[]): string[] {
  const resources = steps.length > 0 ? named(steps) : undefined;
  return resources ? [EVERYTHING, ...resources] : [ANYTHING];
}

const keyOf = ({ principal, namespace }: Owner, mark: string): string =>
  digest(JSON.stringify([KEY_VERSION, 'write', principal, namespace, mark]));

/**
 * Tells every process that shares the store about live writes. A write deletes the trajectories that it voids, and
 * leaves marks for the runs still under way. A mark's stamp exceeds every stamp seen before, so clocks need not agree.
 */
export class Writes {
  readonly #entries: Entries;
  /** Owners with a write that the store has not taken. Everything of theirs is void. */
  readonly #owed = new Map<string, Owner>();
  #retrying: NodeJS.Timeout | undefined;

  constructor(entries: Entries) {
    this.#entries = entries;
  }

  /** `latest` and `announce` have caught up with the store just before. */
  ticket(): WriteTicket {
    return this.#entries.beginWriteAtOnce();
  }

  /** The stamp of the owner's latest write, in any process; nothing if the store cannot say. */
  async latest(owner: Owner): Promise<number | undefined> {
    await this.#entries.beginWrite();
    if (!this.#entries.available || this.#owed.has(keyOf(owner, ANYTHING))) return undefined;
    return this.#stamp(owner, ANYTHING).catch(() => undefined);
  }

  /** Whether a write after `since` may have changed what the steps saw. As current as the last call to `latest`. */
  async voided(owner: Owner, steps: readonly Touching[], since: number): Promise<boolean> {
    const stamps = dependenciesOf(steps).map((mark) => this.#stamp(owner, mark).catch(() => Number.POSITIVE_INFINITY));
    return (await Promise.all(stamps)).some((stamp) => stamp > since);
  }

  /**
   * Says whether the store took the writes; if not, it keeps trying. Their mark hides any other's, so the run that
   * made them is checked first: it gets a new `since` only if no other write has overlapped it.
   */
  async announce(
    owner: Owner,
    writes: readonly Touching[],
    run: { steps: readonly Touching[]; since: number | undefined },
  ): Promise<{ announced: boolean; since: number | undefined }> {
    const known = (await this.latest(owner)) !== undefined;
    const alone = known && run.since !== undefined && !(await this.voided(owner, run.steps, run.since));
    try {
      const stamp = await this.#publish(owner, named(writes));
      return { announced: true, since: alone ? stamp : undefined };
    } catch {
      this.#owed.set(keyOf(owner, ANYTHING), { ...owner });
      this.#retrying ??= setInterval(() => this.#settleDebts(), RETRY_EVERY_MS).unref();
      return { announced: false, since: undefined };
    }
  }

  stop(): void {
    clearInterval(this.#retrying);
    this.#retrying = undefined;
  }

  async #settleDebts(): Promise<void> {
    try {
      for (const [key, owner] of [...this.#owed]) {
        await this.#entries.beginWrite();
        await this.#publish(owner, undefined);
        if (this.#owed.get(key) === owner) this.#owed.delete(key);
      }
      if (this.#owed.size === 0) this.stop();
    } catch {
      // The store is still down, and has said so itself.
    }
  }

  async #publish(owner: Owner, resources: string[] | undefined): Promise<number> {
    const entries = this.#entries;
    const stamp = Math.max(clock.now(), (await this.#stamp(owner, ANYTHING)) + 1);
    const marks = [ANYTHING, ...(resources ?? [EVERYTHING])];
    const options = { ...owner, kind: 'trajectory', lifetimeMs: MARK_LIFETIME_MS } as const;
    const taken = await Promise.all(marks.map((mark) => entries.records.put(keyOf(owner, mark), stamp, options)));
    if (taken.includes(false)) throw new Error('the store did not take a mark');
    // The marks are stored as trajectories too, so deletion goes by tag.
    for (const tag of marks) await entries.invalidate({ ...owner, kind: 'trajectory', tag });
    return stamp;
  }

  async #stamp(owner: Owner, mark: string): Promise<number> {
    return (await this.#entries.records.get<number>(keyOf(owner, mark))) ?? 0;
  }
}
