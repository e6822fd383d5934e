import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { Hit } from '../cache/decision.js';
import type { Query } from '../cache/query.js';
import { messageOf } from '../core/errors.js';
import { toJson } from '../core/json.js';
import { parse } from '../core/parse.js';
import { type Answer, wrapContext } from '../core/request.js';
import { userNames } from '../core/users.js';
import { consult } from '../policies/decisions/consult.js';
import { hintFor } from '../policies/decisions/guide.js';
import type { Service } from '../service.js';
import { askAlone, type LookupResult, type Outcome, outcomeOf } from './answers.js';
import { type CacheRequest, readRequest } from './request.js';

export interface ToolUse {
  /** A replayed call has a fresh one. */
  id?: string | undefined;
  tool: string;
  args: Record<string, unknown>;
}

/** What the model chose to do next: call tools, or none and answer. */
export interface AgentDecision<Output = unknown> {
  calls: ToolUse[];
  /** Whatever else it said, as JSON. It is left out when calls are replayed for another wording. */
  output?: Output | undefined;
}

export interface DecisionRequest<Output = unknown> extends CacheRequest<AgentDecision<Output>> {
  /** The tools on offer: their names, or their definitions. They must match exactly. */
  tools: readonly (string | { name: string; description?: string | undefined; parameters?: unknown })[];
  /** The calls made since the prompt, with their results. They must match exactly, but for their ids. */
  steps?: readonly (ToolUse & { result?: unknown })[] | undefined;
  /** What the user said before the prompt, since "and in Rome?" decays if that does. */
  previousPrompt?: string | undefined;
  /** The model's settings, where `context` does not spell them out. They are no part of the key. */
  temperature?: number | undefined;
  seeded?: boolean | undefined;
  /** Whose sample it is, so that a regenerate button is recognised. Only `principal`, `user` and `context` keep users apart. */
  sampledFor?: string | undefined;
  /** Says that `output` must be JSON text, and may give its JSON Schema. */
  format?: { schema?: unknown } | undefined;
}

/** Under guided replay, `guide` asks for a shorter request: offer that tool alone, and add the hint. */
export type AskModel<Output> = (
  signal: AbortSignal,
  guide?: { tool: string; hint: string },
) => AgentDecision<Output> | Promise<AgentDecision<Output>>;

const use = { tool: z.string().min(1), args: z.record(z.string(), z.unknown()) };
const agentFields = z.looseObject({
  tools: z.array(z.union([z.string().min(1), z.looseObject({ name: z.string().min(1) })])),
  steps: z.array(z.object({ ...use, result: z.unknown().optional() })).default([]),
  previousPrompt: z.string().optional(),
  temperature: z.number().optional(),
  seeded: z.boolean().optional(),
  sampledFor: z.string().optional(),
  format: z.object({ schema: z.unknown().optional() }).optional(),
});
const decisionSchema = z.object({ calls: z.array(z.object(use)), output: z.unknown().optional() });

function copyOf<Output>(payload: string, withOutput: boolean): AgentDecision<Output> {
  const { calls, output }: AgentDecision<Output> = JSON.parse(payload);
  const fresh = calls.map((call) => ({ id: `call_${randomBytes(12).toString('hex')}`, ...call }));
  return output !== undefined && (withOutput || calls.length === 0) ? { calls: fresh, output } : { calls: fresh };
}

function served<Output>(hit: Hit & { id: string }): Outcome & { status: 'HIT'; value: AgentDecision<Output> } {
  return { ...outcomeOf(hit), status: 'HIT', value: copyOf(hit.entry.payload, hit.reason === 'exact') };
}

/** Decision replay for the library. */
export class Decider {
  readonly #service: Service;
  #warned = false;

  constructor(service: Service) {
    this.#service = service;
  }

  async decide<Output>(
    request: DecisionRequest<Output>,
    ask: AskModel<Output>,
  ): Promise<Outcome & { value: AgentDecision<Output> }> {
    const query = this.#query(request);
    const policy = this.#service.agents.policyFor(query);
    const resolution = await this.#service.cache.resolve(query, policy, ({ signal }) =>
      consult({ query, policy, tally: this.#service.tally, signal }, (guide) => {
        const live = (async () => ask(signal, guide && { tool: guide.name, hint: hintFor(guide) }))();
        return { live, answer: live.then((decision) => this.#answerOf(request, query, decision)) };
      }),
    );
    if (resolution.status === 'HIT') return served<Output>(resolution);
    const { payload, toolCalls = [] } = await resolution.answer;
    // The call was shared because the tools on offer are harmless. Two callers must not both run any other.
    const unoffered = toolCalls.some(({ name }) => !query.request.tools?.includes(name));
    if (resolution.status === 'COALESCED' && (unoffered || payload === undefined)) return askAlone(resolution, ask);
    const copied = resolution.status === 'COALESCED' && payload !== undefined;
    const value = copied ? copyOf<Output>(payload, true) : await resolution.live;
    return { ...outcomeOf(resolution), value };
  }

  async lookup<Output>(request: DecisionRequest<Output>): Promise<LookupResult<AgentDecision<Output>>> {
    const query = this.#query(request);
    const decision = await this.#service.cache.lookup(query, this.#service.agents.policyFor(query));
    if (decision.status === 'HIT') return served(decision);
    return { ...outcomeOf(decision), status: decision.status as 'MISS' | 'BYPASS' };
  }

  async set<Output>(request: DecisionRequest<Output>, decision: AgentDecision<Output>): Promise<boolean> {
    const query = this.#query(request);
    const ticket = await this.#service.entries.beginWrite();
    const answer = await this.#answerOf(request, query, decision);
    return (
      (await this.#service.cache.admit(query, this.#service.agents.policyFor(query), answer, ticket)) !== undefined
    );
  }

  async #answerOf<Output>(
    { shouldStore }: DecisionRequest<Output>,
    { request }: Query,
    decision: AgentDecision<Output>,
  ): Promise<Answer> {
    const kept = parse(decisionSchema, decision, 'INVALID_VALUE', 'decision');
    try {
      const toolCalls = kept.calls.map(({ tool, args }) => ({ name: tool, arguments: toJson(args) }));
      const said = toolCalls.length > 0 || kept.output !== undefined;
      const payload = toJson(kept);
      const read = request.readStored?.(payload);
      return {
        ...read,
        payload,
        toolCalls,
        storable: said && read?.storable !== false && (!shouldStore || (await shouldStore(decision))),
      };
    } catch (error) {
      // The decision has been paid for, so the caller still gets it.
      if (!this.#warned) this.#service.notify(`a decision was returned but not stored: ${messageOf(error)}`);
      this.#warned = true;
      return { payload: undefined, storable: false };
    }
  }

  #query(input: unknown): Query {
    const { tools, steps, previousPrompt, temperature, seeded, sampledFor, format, ...others } = parse(
      agentFields,
      input,
      'INVALID_REQUEST',
      'request',
    );
    const request = readRequest(others, 'value', this.#service.embeddings.model.dimensions);
    const plainForms = request.plainForms?.map((form) => ({ ...form, chain: steps }));
    return this.#service.query({
      ...request,
      previousPrompt,
      temperature: temperature ?? request.temperature,
      seeded: seeded ?? request.seeded,
      endUsers: userNames([sampledFor, ...(request.endUsers ?? [])]),
      format: format ?? request.format,
      ...wrapContext({ context: request.context, plainForms }, (own) => ['decision', tools, own]),
      chain: steps,
      steps: steps.map(({ tool, args, result }) => ({ name: tool, arguments: toJson(args), result })),
      followsToolResult: steps.length > 0,
      tools: tools.map((tool) => (typeof tool === 'string' ? tool : tool.name)),
    });
  }
}
