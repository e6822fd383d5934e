import type { Policy, Selection, Terms } from '../../cache/policy.js';
import type { Query } from '../../cache/query.js';
import type { Candidate, Entry } from '../../core/entry.js';
import type { Reason } from '../../core/reasons.js';
import type { Answer } from '../../core/request.js';
import { type Argument, valuesIn } from '../decisions/action.js';
import { comesFromClock } from '../decisions/clock.js';
import { mismatch, type Situation } from '../decisions/grounding.js';
import { markedRoles } from '../decisions/roles.js';
import { Setting } from '../decisions/setting.js';
import type { AgentParts } from '../parts.js';
import { isTooMuchToRead } from '../reading-budget.js';
import { mayBeAboutSpeaker } from './speaker.js';
import { isWrite, type Trajectory } from './step.js';

interface EndUser {
  known: boolean;
  required: boolean;
}

const valuesOf = ({ steps }: Trajectory): Argument[] => steps.flatMap(({ args }) => valuesIn(args));

/** One recording cannot show, as votes can, that "Tolkien books" are "books about Tolkien". */
function difference({ payload, text }: Entry, situation: Situation): Reason | undefined {
  const [values, stored] = [valuesOf(JSON.parse(payload)), situation.gate.read(text)];
  const recast = markedRoles(stored, values).join() !== markedRoles(situation.asked, values).join();
  return mismatch(values, stored, situation) ?? (recast ? 'veto:order' : undefined);
}

/** The policy for one goal. It finds the recording; how much of that may be served is for `Trajectories` to say. */
export class TrajectoryPolicy implements Policy {
  readonly readsQuestion = true;
  /** After a miss: a recording for a goal that is not certainly different, whose reads may serve the same calls. */
  related: Entry | undefined;
  readonly #parts: AgentParts;
  readonly #endUser: EndUser;

  constructor(parts: AgentParts, endUser: EndUser) {
    this.#parts = parts;
    this.#endUser = endUser;
  }

  minSimilarity(query: Query): number {
    return this.#parts.answers.minSimilarity(query);
  }

  bypass(query: Query): Reason | undefined {
    if (query.kind === 'variety') return query.kind;
    const { known, required } = this.#endUser;
    return !known && (required || mayBeAboutSpeaker(this.#parts.gate.read(query.question))) ? 'no_end_user' : undefined;
  }

  mayShare(): boolean {
    return false;
  }

  exactOnly(query: Query): Reason | undefined {
    return this.#parts.answers.noRewording(query);
  }

  objection(_query: Query, entry: Entry): Reason | undefined {
    return entry.kind === 'trajectory' ? undefined : 'cold';
  }

  async select(query: Query, candidates: readonly Candidate[]): Promise<Selection> {
    if (isTooMuchToRead(query.question, candidates)) return { serve: false, reason: 'cold' };
    const { gate } = this.#parts;
    const situation = {
      asked: gate.read(query.question),
      setting: new Setting(query),
      gate,
      principal: query.request.principal,
      profile: query.rules.profile,
    };
    const refusals = candidates.map(
      ({ entry }) => gate.vetoes(query.question, entry.text)[0] ?? difference(entry, situation),
    );
    const peers = candidates.filter((_, at) => !refusals[at]);
    const [nearest] = peers;
    if (!nearest) return { serve: false, reason: refusals[0] ?? 'cold', candidate: candidates[0] };
    const texts = peers.map(({ entry }) => entry.text);
    const choice = await gate.choose(query.question, texts, situation.principal, situation.profile);
    if ('index' in choice) return { serve: true, candidate: peers[choice.index] as Candidate };
    this.related = nearest.entry;
    return { serve: false, reason: choice.reason, candidate: nearest };
  }

  terms(query: Query, { payload = '' }: Answer): Terms | undefined {
    const { settings } = this.#parts;
    const trajectory: Trajectory = JSON.parse(payload);
    const { ttl, rules, request } = query;
    const evidence = { said: request.prompt, setting: new Setting(query) };
    const fleeting = query.kind === 'volatile' || valuesOf(trajectory).some((value) => comesFromClock(value, evidence));
    return {
      kind: 'trajectory',
      ttl: fleeting && rules.volatility !== 'allow' ? Math.min(ttl, settings.volatileTtl) : ttl,
      exactOnly: query.kind === 'verbatim' || trajectory.steps.some(isWrite),
    };
  }
}
