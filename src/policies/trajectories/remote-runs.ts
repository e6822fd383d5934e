import type { Hit } from '../../cache/decision.js';
import type { Query } from '../../cache/query.js';
import { VetocacheError } from '../../core/errors.js';
import { canonicalJson } from '../../core/json.js';
import type { Reason } from '../../core/reasons.js';
import { OpenRuns } from './open-runs.js';
import { isWrite, sameCall, type TrajectoryStep } from './step.js';
import { type Beginning, type Goal, ownerOf, type Recall, type Trajectories } from './trajectories.js';

export interface Replay {
  outcome: 'L1' | 'L2' | 'miss';
  reason: Reason;
  steps: readonly TrajectoryStep[];
  output?: unknown;
}

interface Lookup extends Replay {
  run: string;
  query: Query;
  hit: Hit | undefined;
}

const tokenOf = ({ since, expiresAt }: Beginning): string => `${since ?? ''}.${expiresAt ?? ''}`;

function beginningOf(token: string): Beginning {
  const parts = /^(\d{0,15})\.(\d{0,15})$/.exec(token);
  if (!parts) throw new VetocacheError('INVALID_REQUEST', 'run: expected the value that a lookup returned');
  const [since, expiresAt] = parts.slice(1).map((digits) => (digits ? Number(digits) : undefined));
  return { since, expiresAt };
}

function follows(recorded: TrajectoryStep | undefined, made: TrajectoryStep): boolean {
  if (!recorded || isWrite(made) || !sameCall(recorded, made)) return false;
  return made.result === undefined || canonicalJson(made.result) === canonicalJson(recorded.result);
}

function replayFor({ whole, reads, reason }: Recall, soFar: readonly TrajectoryStep[]): Replay {
  if (whole && soFar.length === 0) return { outcome: 'L1', reason, steps: whole.steps, output: whole.output };
  if (!reads) return { outcome: 'miss', reason: whole ? 'side_effect' : reason, steps: [] };
  const divergence = soFar.findIndex((step, at) => !follows(reads.steps[at], step));
  // For another goal, only the very calls that the agent has named are known to be the same.
  const agreed = reads.sameGoal ? reads.steps.length : soFar.length;
  const steps = reads.steps.slice(0, divergence < 0 ? agreed : divergence);
  return { outcome: steps.length > 0 ? 'L2' : 'miss', reason: divergence < 0 ? reason : 'diverged', steps };
}

/** Runs that happen in another program, which asks before and reports after. */
export class RemoteRuns {
  readonly #trajectories: Trajectories;
  /** For clients that do not send their `run` back. */
  readonly #open = new OpenRuns();

  constructor(trajectories: Trajectories) {
    this.#trajectories = trajectories;
  }

  async lookup(goal: Goal, soFar: readonly TrajectoryStep[], token?: string): Promise<Lookup> {
    const query = this.#trajectories.query(goal);
    const known = token === undefined ? undefined : beginningOf(token);
    const earlier = known ?? (soFar.length > 0 ? this.#open.earliest(query.exactKey) : undefined);
    const announced = await this.#announce(query, soFar, earlier);
    const recall = await this.#trajectories.recall(goal, query);
    const replay = replayFor(recall, soFar);
    const beginning = { ...(announced ?? { since: recall.since }) };
    if (replay.outcome === 'L2') beginning.expiresAt = recall.reads?.expiresAt;
    if (earlier) this.#open.close(query.exactKey, known);
    if (replay.outcome !== 'L1') this.#open.open(query.exactKey, beginning);
    return { ...replay, run: tokenOf(beginning), query, hit: recall.hit };
  }

  /** Returns why the run was not stored, if it was not. Its writes count even so. */
  async store(
    goal: Goal,
    report: { run: string | undefined; steps: TrajectoryStep[]; output: unknown; failed: boolean },
  ): Promise<Reason | 'failed' | undefined> {
    const { steps, output } = report;
    const query = this.#trajectories.query(goal);
    const known = report.run === undefined ? undefined : beginningOf(report.run);
    const begun = known ?? this.#open.earliest(query.exactKey);
    const earlier = begun ?? { since: await this.#trajectories.writes.latest(ownerOf(query)) };
    const beginning = (await this.#announce(query, steps, earlier)) ?? earlier;
    // The run stays open until its writes are noted: if that fails, the client sends it again.
    this.#open.close(query.exactKey, known);
    if (report.failed) return 'failed';
    // Refuses a number that was too large to be read exactly.
    canonicalJson([steps, output]);
    return this.#trajectories.record(goal, { steps, output }, beginning);
  }

  async #announce(
    query: Query,
    steps: readonly TrajectoryStep[],
    earlier: Beginning | undefined,
  ): Promise<Beginning | undefined> {
    const writes = steps.filter(isWrite);
    if (writes.length === 0) return earlier;
    const { announced, since } = await this.#trajectories.writes.announce(ownerOf(query), writes, {
      steps,
      since: earlier?.since,
    });
    if (!announced)
      throw new VetocacheError('STORE_UNAVAILABLE', 'the store did not take note of the writes; send them again');
    return { ...earlier, since };
  }
}
