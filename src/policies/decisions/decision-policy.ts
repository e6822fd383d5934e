import { fitsSchema } from '../../cache/answer-format.js';
import type { Policy, Selection, Served, Terms } from '../../cache/policy.js';
import type { Query } from '../../cache/query.js';
import { EFFECTS, type Effect, MOST_VOTERS } from '../../core/agent-options.js';
import type { Candidate, Entry } from '../../core/entry.js';
import type { Reason } from '../../core/reasons.js';
import type { Answer, ToolCall } from '../../core/request.js';
import { fitsTokenLimit } from '../answers.js';
import type { AgentParts } from '../parts.js';
import { isTooMuchToRead } from '../reading-budget.js';
import type { VotingRules } from '../voting.js';
import { type Argument, argumentsOf, callKey, repeatsStep, valuesOf } from './action.js';
import { comesFromClock } from './clock.js';
import { decyraRule } from './decyra-rule.js';
import { defaultRule } from './default-rule.js';
import { isSupported, type Situation } from './grounding.js';
import { type Guide, guideFrom } from './guide.js';
import type { Neighbour } from './record.js';
import { type DecisionRecord, recordOf, resultType } from './record.js';
import { findWhole, Setting } from './setting.js';

/** How many neighbours the default rule reads. */
const WITNESSES = 100;
/** The same words about another entity score low, so it reads down to this share of the floor. */
const WITNESS_REACH = 0.5;

/** What the operator has declared for one agent. */
export interface AgentProfile {
  effects: ReadonlyMap<string, Effect>;
  rules: VotingRules;
}

/** The policy for one request that offers tools. Prose is left to the answer policy. */
export class DecisionPolicy implements Policy {
  readonly votes = true;
  readonly readsQuestion = true;
  readonly candidates: number;
  /** After a miss under guided replay: the tool that the neighbours agree on. */
  guide: Guide | undefined;
  readonly #parts: AgentParts;
  readonly #profile: AgentProfile;

  constructor(parts: AgentParts, profile: AgentProfile) {
    this.#parts = parts;
    this.#profile = profile;
    this.candidates = profile.rules.rule === 'decyra' ? MOST_VOTERS : WITNESSES;
  }

  minSimilarity(query: Query): number {
    const floor = this.#floor(query);
    return this.#profile.rules.rule === 'decyra' ? floor : Math.min(floor, floor * WITNESS_REACH);
  }

  scope(query: Query): string | undefined {
    return this.#profile.rules.rule === 'decyra' ? query.scopeWithoutChain : undefined;
  }

  unpack(entry: Entry): Served {
    const { calls, response = '' } = recordOf(entry);
    if (calls.length === 0) return { entry: { ...entry, kind: 'answer', payload: response } };
    return { entry: { ...entry, payload: response }, toolCalls: calls };
  }

  /** Which tool fetches today's price is stable, so a volatile question is still looked up. */
  bypass(): undefined {}

  mayShare(query: Query): boolean {
    const offered = (query.request.tools ?? []).map((name) => ({ name }));
    return this.#effectOf(offered) !== 'external_write' && query.kind !== 'variety';
  }

  exactOnly({ rules }: Query): Reason | undefined {
    return rules.profile === 'exact' ? 'cold' : undefined;
  }

  objection(query: Query, entry: Entry): Reason | undefined {
    const { answers, settings } = this.#parts;
    const { calls, response, clocked } = recordOf(entry);
    const served = this.unpack(entry).entry;
    if (calls.length === 0) {
      return answers.bypass(query) ?? (response === undefined ? 'volatile' : answers.objection(query, served));
    }
    if (this.#effectOf(calls) === 'external_write') return 'side_effect';
    if (repeatsStep(calls, query.request.steps ?? [])) return 'repeated_step';
    const age = query.now - entry.createdAt;
    if (clocked && age >= 1000 * clockedLifetime(query, settings)) return 'volatile';
    if (response === undefined) return entry.requestKind === 'variety' ? 'variety' : 'cold';
    return fitsTokenLimit(served, query.request.tokenLimit) ? undefined : 'token_limit';
  }

  async select(query: Query, candidates: readonly Candidate[]): Promise<Selection> {
    if (isTooMuchToRead(query.question, candidates)) return { serve: false, reason: 'cold' };
    const { rules } = this.#profile;
    const neighbours = candidates.map((candidate) => ({ ...candidate, record: recordOf(candidate.entry) }));
    const situation = this.#situation(query);
    const ruling =
      rules.rule === 'decyra'
        ? decyraRule({ question: query.question, steps: query.request.steps ?? [] }, neighbours, rules)
        : await defaultRule(situation, neighbours, { ...rules, floor: this.#floor(query) });

    if ('winners' in ruling) {
      const [best] = ruling.winners;
      return best.record.calls.length > 0 ? this.#replay(query, ruling.winners) : this.#answer(query, neighbours);
    }
    const [nearest] = neighbours as [Neighbour];
    const near = neighbours.filter(({ similarity }) => similarity >= this.#floor(query));
    if (near.length === 0) return { serve: false, reason: 'cold' };
    if (near.every(({ record }) => record.calls.length === 0)) return this.#answer(query, near);
    const guide = rules.guided ? guideFrom(neighbours, situation, rules) : undefined;
    if (guide && this.#effectOf([guide]) === 'read') this.guide = guide;
    return { serve: false, reason: this.guide ? 'guided' : ruling.reason, candidate: nearest };
  }

  terms(query: Query, answer: Answer): Terms | undefined {
    const { answers, settings } = this.#parts;
    const { steps = [], previousPrompt = '', prompt } = query.request;
    const calls = answer.toolCalls ?? [];
    if (!calls.every((call) => this.#isWellFormed(query, call))) return undefined;

    const evidence = { said: `${previousPrompt}\n${prompt}`, setting: new Setting(query) };
    const clocked = valuesOf(calls).some((value) => comesFromClock(value, evidence));
    const prose = calls.length === 0 ? answers.terms(query, answer) : undefined;
    // Where each asker wants something new, an argument that the model made up is that new thing, such as a password.
    const isMadeUp = ({ value }: Argument): boolean =>
      findWhole(evidence.said.toLowerCase(), String(value).toLowerCase()) < 0 &&
      !evidence.setting.mentions(String(value));
    const invented = query.kind === 'variety' && valuesOf(calls).some(isMadeUp);
    const replayable = calls.length > 0 && !invented && this.#effectOf(calls) !== 'external_write';
    const record: DecisionRecord = {
      calls,
      response:
        prose || (replayable && (!clocked || clockedLifetime(query, settings) > 0)) ? answer.payload : undefined,
      clocked,
      situation: query.ownScope,
      position: steps.length,
      previousResult: resultType(steps),
    };
    return { kind: 'decision', ttl: prose?.ttl ?? query.ttl, exactOnly: false, payload: JSON.stringify(record) };
  }

  /** Whether the answer to a guided request may stand for the answer to the full one. */
  fitsGuide(query: Query, { storable, toolCalls = [] }: Answer): boolean {
    const fits = (call: ToolCall): boolean => call.name === this.guide?.name && this.#isWellFormed(query, call);
    if (!storable || toolCalls.length === 0 || !toolCalls.every(fits)) return false;
    return (
      !repeatsStep(toolCalls, query.request.steps ?? []) && isSupported(valuesOf(toolCalls), this.#situation(query))
    );
  }

  #replay(query: Query, winners: readonly Neighbour[]): Selection {
    const objections = winners.map(({ entry, record }) =>
      this.#effectOf(record.calls) === 'read' ? this.objection(query, entry) : 'side_effect',
    );
    const candidate = winners[objections.indexOf(undefined)];
    return candidate
      ? { serve: true, candidate }
      : { serve: false, reason: objections[0] ?? 'cold', candidate: winners[0] };
  }

  /** An answer in prose is served by the rules for answers, never by a vote. */
  async #answer(query: Query, neighbours: readonly Neighbour[]): Promise<Selection> {
    const { answers } = this.#parts;
    const eligible = neighbours
      .filter(({ record }) => record.calls.length === 0 && record.response)
      .filter(({ entry, record }) => record.situation === query.ownScope || query.scopes.includes(entry.scope))
      .filter(({ similarity }) => similarity >= answers.minSimilarity(query))
      .slice(0, MOST_VOTERS);
    const reason = answers.bypass(query) ?? answers.noRewording(query);
    if (reason || eligible.length === 0) return { serve: false, reason: reason ?? 'cold' };
    const unpacked = eligible.map(({ entry, similarity }) => ({ entry: this.unpack(entry).entry, similarity }));
    const selection = await answers.select(query, unpacked);
    if (!selection.serve) return selection;
    return {
      serve: true,
      candidate: eligible.find(({ entry }) => entry.id === selection.candidate.entry.id) as Neighbour,
    };
  }

  /** No entry under this score is served. */
  #floor(query: Query): number {
    return Math.min(this.#parts.answers.minSimilarity(query), this.#profile.rules.minScore);
  }

  #situation(query: Query): Situation {
    const { gate } = this.#parts;
    return {
      asked: gate.read(query.question),
      setting: new Setting(query),
      gate,
      principal: query.request.principal,
      profile: query.rules.profile,
    };
  }

  #isWellFormed(query: Query, call: ToolCall): boolean {
    if (!query.request.tools?.includes(call.name) || callKey(call) === undefined) return false;
    const schema = new Setting(query).schemaOf(call.name);
    if (schema?.type === 'object') return fitsSchema(JSON.stringify(argumentsOf(call)), schema);
    // Not JSON Schema proper, as with Gemini's `OBJECT`.
    const required = schema?.required;
    return !Array.isArray(required) || required.every((field) => Object.hasOwn(argumentsOf(call), field));
  }

  /** The most dangerous effect decides, and an undeclared tool may do anything. */
  #effectOf(tools: readonly { name: string }[]): Effect {
    const effects = tools.map(({ name }) => this.#profile.effects.get(name) ?? 'external_write');
    return EFFECTS.findLast((effect) => effects.includes(effect)) ?? 'read';
  }
}

/** For how many seconds a call whose arguments came from the clock may be replayed. */
function clockedLifetime({ rules }: Query, { volatileTtl }: AgentParts['settings']): number {
  return { deny: 0, ttl: volatileTtl, allow: Number.POSITIVE_INFINITY }[rules.volatility];
}
