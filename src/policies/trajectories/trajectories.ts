import type { Hit } from '../../cache/decision.js';
import { Query } from '../../cache/query.js';
import { clock } from '../../core/clock.js';
import type { Entry } from '../../core/entry.js';
import { isObject, toJson } from '../../core/json.js';
import { digest } from '../../core/keys.js';
import type { Reason } from '../../core/reasons.js';
import type { Controls } from '../../core/request.js';
import { userNames } from '../../core/users.js';
import type { WriteTicket } from '../../entries/entries.js';
import type { AgentParts } from '../parts.js';
import { reportsFailure, type Trajectory, type TrajectoryStep, unchangedReads } from './step.js';
import { TrajectoryPolicy } from './trajectory-policy.js';
import { dependenciesOf, type Owner, Writes } from './writes.js';

const NAMES_END_USER = /^(?:end_?)?(?:user|customer|account|member)(?:_?(?:id|name|email))?$/i;

export interface Goal extends Controls {
  principal: string;
  goal: string;
  /** As JSON. It must match exactly. */
  context?: unknown;
  /** Names the end user, as JSON. */
  user?: unknown;
  /** The end user's names, where `user` is more than one name. */
  endUsers?: readonly string[] | undefined;
  /** Caches nothing without an end user, whatever the goal. */
  needsEndUser?: boolean | undefined;
  /** Names the agent and its tools, as JSON. */
  identity?: unknown;
  idempotencyKey?: string | undefined;
  /** Lets a run with an external write be replayed without its key. */
  replayExternalWrites?: boolean | undefined;
}

/** What a run must know of its own beginning in order to be stored. */
export interface Beginning {
  /** The stamp of the last write before it. Nothing, if that is not known or another's write has overlapped it. */
  since: number | undefined;
  /** Where the run is in this process. */
  ticket?: WriteTicket;
  /** When the recorded results that it was given expire. A replay never renews them. */
  expiresAt?: number | undefined;
}

export interface Recall {
  reason: Reason;
  since: number | undefined;
  /** How the recording was found, where it is taken to be for this goal. */
  hit?: Hit;
  /** L1: the whole run may be replayed. */
  whole?: Trajectory;
  /** L2: these results may be served, while the agent makes the same calls. */
  reads?: { steps: TrajectoryStep[]; since: number; expiresAt: number; sameGoal: boolean };
}

function endUsersOf({ user, endUsers, context }: Goal): string[] {
  const inContext = Object.entries(isObject(context) ? context : {}).filter(([name]) => NAMES_END_USER.test(name));
  return userNames([...(endUsers ?? [user]), ...inContext.map(([, value]) => value)]);
}

export const ownerOf = ({ request, namespace }: Query): Owner => ({ principal: request.principal, namespace });

/** Whole runs of an agent, kept and found through the cache. */
export class Trajectories {
  readonly writes: Writes;
  readonly #parts: AgentParts;

  constructor(parts: AgentParts) {
    this.#parts = parts;
    this.writes = new Writes(parts.entries);
  }

  /** Throws `INVALID_REQUEST`. */
  query(asked: Goal): Query {
    const { principal, goal, context, user, identity, namespace, tags, ttl, longestTtl, maxAge, noCache, profile } =
      asked;
    const request = { principal, model: '', prompt: goal, context: ['trajectory', identity, user, context ?? {}] };
    return new Query(
      { ...request, endUsers: endUsersOf(asked), namespace, tags, ttl, longestTtl, maxAge, noCache, profile },
      this.#parts.settings,
    );
  }

  async recall(goal: Goal, query: Query): Promise<Recall> {
    const since = await this.writes.latest(ownerOf(query));
    if (since === undefined) return { reason: 'store_unavailable', since };
    if (this.#parts.settings.mode === 'shadow') return { reason: 'shadow', since };
    const policy = this.#policyFor(goal);
    const decision = await this.#parts.cache.find(query, policy);
    const found = decision.status === 'HIT';
    const entry = found ? decision.entry : policy.related;
    if (!entry) return { reason: decision.reason, since };

    const trajectory: Trajectory = JSON.parse(entry.payload);
    if (await this.writes.voided(ownerOf(query), trajectory.steps, trajectory.since))
      return { reason: 'voided', since };
    const whole = found && mayReplayWhole(goal, trajectory);
    const reason = found && !whole ? 'side_effect' : decision.reason;
    return {
      reason,
      since,
      reads: readsOf(entry, trajectory, found),
      ...(found && { hit: decision }),
      ...(whole && { whole: trajectory }),
    };
  }

  /** Returns why the run was not stored, if it was not. Its own writes must have been announced. */
  async record(
    goal: Goal,
    run: Pick<Trajectory, 'steps' | 'output'>,
    { since, ticket, expiresAt = Number.POSITIVE_INFINITY }: Beginning,
  ): Promise<Reason | 'failed' | undefined> {
    const { cache, entries, settings } = this.#parts;
    if (run.steps.some(({ result }) => reportsFailure(result)) || reportsFailure(run.output)) return 'failed';
    const ttl = Math.min(goal.ttl ?? settings.trajectoryTtl, (expiresAt - clock.now()) / 1000);
    if (ttl <= 0) return 'expired';
    const query = this.query({ ...goal, ttl, tags: [...(goal.tags ?? []), ...dependenciesOf(run.steps)] });
    const policy = this.#policyFor(goal);
    const bypass = query.bypass ?? policy.bypass(query) ?? (goal.noStore ? 'no_cache' : undefined);
    if (bypass) return bypass;

    if ((await this.writes.latest(ownerOf(query))) === undefined) return 'store_unavailable';
    if (since === undefined || (await this.writes.voided(ownerOf(query), run.steps, since))) return 'voided';
    const key = goal.idempotencyKey === undefined ? undefined : digest(goal.idempotencyKey);
    const payload = toJson({ ...run, key, since } satisfies Trajectory);
    if (await cache.admit(query, policy, { payload, storable: true }, ticket ?? (await entries.beginWrite())))
      return undefined;
    if (query.kind === 'variety') return query.kind;
    if (Buffer.byteLength(payload) > settings.maxEntryBytes) return 'too_large';
    return entries.writable ? 'voided' : 'store_unavailable';
  }

  #policyFor(goal: Goal): TrajectoryPolicy {
    return new TrajectoryPolicy(this.#parts, {
      known: endUsersOf(goal).length > 0,
      required: goal.needsEndUser === true,
    });
  }
}

/** A second "restart web-1" must really run, unless its key shows it to be the first one again. */
function mayReplayWhole({ idempotencyKey, replayExternalWrites }: Goal, { steps, key }: Trajectory): boolean {
  if (!steps.some(({ effect }) => effect === 'external_write')) return true;
  return idempotencyKey === undefined ? replayExternalWrites === true : digest(idempotencyKey) === key;
}

function readsOf({ expiresAt }: Entry, { steps, since }: Trajectory, sameGoal: boolean): Recall['reads'] {
  const reads = unchangedReads(steps);
  return reads.length > 0 ? { steps: reads, since, expiresAt, sameGoal } : undefined;
}
