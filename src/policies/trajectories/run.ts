import type { Query } from '../../cache/query.js';
import { clock } from '../../core/clock.js';
import { canonicalJson, isObject } from '../../core/json.js';
import type { Reason } from '../../core/reasons.js';
import { isWrite, sameCall, type TrajectoryStep } from './step.js';
import { type Beginning, ownerOf, type Recall, type Trajectories } from './trajectories.js';
import type { Owner, Writes } from './writes.js';

export interface RunStep extends TrajectoryStep {
  /** True where the result is a recorded one, and the tool was not run. */
  replayed: boolean;
}

/** One live run of an agent: it serves recorded results until the first divergence or write, and notes every step. */
export class Run {
  readonly steps: RunStep[] = [];
  readonly beginning: Beginning;
  /** Why recorded results stopped being served, if they did. */
  handedBack: Reason | undefined;
  readonly #writes: Writes;
  readonly #owner: Owner;
  #reads: Recall['reads'];
  #faithful = true;
  #pending = 0;
  #announcing: Promise<void> = Promise.resolve();

  constructor({ writes }: Trajectories, query: Query, { reads, since }: Recall) {
    this.#writes = writes;
    this.#owner = ownerOf(query);
    this.#reads = reads;
    this.beginning = { since, ticket: writes.ticket() };
  }

  /** Whether every step succeeded, has ended and was noted as it happened. */
  get storable(): boolean {
    return this.#faithful && this.#pending === 0;
  }

  async call(intended: TrajectoryStep, execute: () => unknown): Promise<unknown> {
    const step: RunStep = { ...intended, args: this.snapshot(intended.args), replayed: false };
    const recorded = this.#recordedFor(step);
    this.steps.push(step);
    this.#pending++;
    try {
      step.replayed = recorded !== undefined && (await this.#stillHolds());
      const result = step.replayed ? recorded?.result : await (isWrite(step) ? this.#write(step, execute) : execute());
      step.result = this.snapshot(result);
      return result;
    } catch (error) {
      this.#faithful = false;
      throw error;
    } finally {
      this.#pending--;
    }
  }

  #recordedFor(step: RunStep): TrajectoryStep | undefined {
    if (!this.#reads) return undefined;
    const recorded = this.#reads.steps[this.steps.length];
    if (recorded && this.#faithful && !isWrite(step) && sameCall(recorded, step)) return recorded;
    this.#handBack(isWrite(step) ? 'side_effect' : 'diverged');
    return undefined;
  }

  /** The agent may have thought for a long time since the recording was found. */
  async #stillHolds(): Promise<boolean> {
    const reads = this.#reads;
    if (!reads) return false;
    const known = (await this.#writes.latest(this.#owner)) !== undefined;
    if (clock.now() >= reads.expiresAt) return this.#handBack('expired');
    if (!known || (await this.#writes.voided(this.#owner, reads.steps, reads.since))) return this.#handBack('voided');
    this.beginning.expiresAt = reads.expiresAt;
    return true;
  }

  #handBack(reason: Reason): false {
    this.#reads = undefined;
    this.handedBack ??= reason;
    return false;
  }

  /** Announced before, in case this process dies in it; and after, for whatever was read meanwhile. */
  async #write(step: TrajectoryStep, execute: () => unknown): Promise<unknown> {
    await this.#announce(step);
    try {
      return await execute();
    } finally {
      await this.#announce(step);
    }
  }

  #announce(write: TrajectoryStep): Promise<void> {
    this.#announcing = this.#announcing.then(async () => {
      const run = { steps: this.steps, since: this.beginning.since };
      this.beginning.since = (await this.#writes.announce(this.#owner, [write], run)).since;
      this.beginning.ticket = this.#writes.ticket();
    });
    return this.#announcing;
  }

  /** A copy, since the agent may change the value later. A run with a value that JSON would alter is not stored. */
  snapshot(value: unknown): unknown {
    try {
      canonicalJson(value);
      return value === undefined ? undefined : JSON.parse(JSON.stringify(value, refuseConverted));
    } catch {
      this.#faithful = false;
      return value;
    }
  }
}

/** A Date or an instance of a class would be replayed as something else. */
function refuseConverted(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  const plain = !isObject(original) || [Object.prototype, null].includes(Object.getPrototypeOf(original));
  if (!plain) throw new TypeError('not plain JSON');
  return value;
}
