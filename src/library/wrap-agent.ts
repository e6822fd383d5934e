import { z } from 'zod';
import type { Tally } from '../audit/tally.js';
import { EFFECTS, type Effect } from '../core/agent-options.js';
import { label, seconds } from '../core/fields.js';
import { PROFILES, type Profile } from '../core/gate-options.js';
import { parse } from '../core/parse.js';
import type { Reason } from '../core/reasons.js';
import { Run, type RunStep } from '../policies/trajectories/run.js';
import type { Trajectories } from '../policies/trajectories/trajectories.js';

export interface AgentTool<Args = never, Result = unknown> {
  effect: Effect;
  run(args: Args): Result | Promise<Result>;
  /** What a call reads or changes, such as `user:4471`. Without it, any write voids any read. */
  resources?(args: Args): readonly string[];
}

export type AgentTools = Record<string, AgentTool>;

/** The tools as the agent calls them. */
export type BoundTools<Tools extends AgentTools> = {
  [Name in keyof Tools]: (...args: Parameters<Tools[Name]['run']>) => Promise<Awaited<ReturnType<Tools[Name]['run']>>>;
};

export interface AgentDefinition<Tools extends AgentTools, Output> {
  /** Agents share no recordings. Change the name when the agent's behaviour changes. */
  name: string;
  tools: Tools;
  run(goal: string, tools: BoundTools<Tools>, request: AgentRequest): Output | Promise<Output>;
  shouldStore?(output: Output): boolean | Promise<boolean>;
  /** Replays a run with an `external_write` on an exact repeat, even without an idempotency key. */
  replayExternalWrites?: boolean;
}

export interface AgentRequest {
  principal: string;
  goal: string;
  /** Everything else that shapes the run, as JSON. It must match exactly. */
  context?: unknown;
  /** The end user. Without one, a goal such as "list my invoices" is never cached. */
  user?: string | undefined;
  idempotencyKey?: string | undefined;
  namespace?: string | undefined;
  /** In seconds. */
  ttl?: number | undefined;
  /** In seconds: an older recording is not served. */
  maxAge?: number | undefined;
  /** It counts only if it is stricter than the cache's own. */
  profile?: Profile | undefined;
  tags?: readonly string[] | undefined;
}

export interface AgentRun<Output> {
  /** `L1`: nothing ran. `L2`: the agent ran, and its first results were recorded ones. `miss`: everything ran. */
  outcome: 'L1' | 'L2' | 'miss';
  reason: Reason;
  output: Output;
  steps: RunStep[];
}

const callable = z.custom((value) => typeof value === 'function', { error: 'expected a function' });
const definitionSchema = z.strictObject({
  name: label.min(1),
  tools: z.record(z.string(), z.object({ effect: z.enum(EFFECTS), run: callable, resources: callable.optional() })),
  run: callable,
  shouldStore: callable.optional(),
  replayExternalWrites: z.boolean().optional(),
});
const requestSchema = z.strictObject({
  principal: label.min(1),
  goal: z.string().min(1),
  context: z.unknown().optional(),
  user: z.string().min(1).optional(),
  idempotencyKey: z.string().min(1).optional(),
  namespace: label.min(1).optional(),
  ttl: seconds.optional(),
  profile: z.enum(PROFILES).optional(),
  maxAge: z.number().nonnegative().optional(),
  tags: z.array(label.min(1)).optional(),
});
const resourcesSchema = z.array(z.string()).optional();

function bind<Tools extends AgentTools>(tools: Tools, run: Run): BoundTools<Tools> {
  const bound = Object.entries(tools).map(([name, tool]) => {
    const call = async (args: never): Promise<unknown> => {
      const resources = parse(resourcesSchema, tool.resources?.(args), 'INVALID_VALUE', `resources of ${name}`);
      return run.call({ tool: name, effect: tool.effect, args, ...(resources && { resources }) }, () => tool.run(args));
    };
    return [name, call];
  });
  return Object.fromEntries(bound);
}

export function wrapAgent<Tools extends AgentTools, Output>(
  trajectories: Trajectories,
  tally: Tally,
  agent: AgentDefinition<Tools, Output>,
): (request: AgentRequest) => Promise<AgentRun<Output>> {
  parse(definitionSchema, agent, 'INVALID_OPTIONS', 'agent');
  const effects = Object.fromEntries(Object.entries(agent.tools).map(([name, { effect }]) => [name, effect]));
  const identity = [agent.name, effects];

  return async (request) => {
    const { replayExternalWrites } = agent;
    const goal = { ...parse(requestSchema, request, 'INVALID_REQUEST', 'request'), identity, replayExternalWrites };
    const query = trajectories.query(goal);
    const recall = await trajectories.recall(goal, query);
    tally.count(recall.whole ? 'HIT' : 'MISS', recall.reason);
    if (recall.whole) {
      const steps = recall.whole.steps.map((step) => ({ ...step, replayed: true }));
      return { outcome: 'L1', reason: recall.reason, output: recall.whole.output as Output, steps };
    }

    const run = new Run(trajectories, query, recall);
    const output = await agent.run(request.goal, bind(agent.tools, run), request);
    const kept = { steps: run.steps.map(({ replayed: _, ...step }) => step), output: run.snapshot(output) };
    // The run has had its effects, so its caller gets the output whatever becomes of the recording.
    const wanted = async (): Promise<boolean> => (await agent.shouldStore?.(output)) ?? true;
    if (run.storable && (await wanted().catch(() => false))) await trajectories.record(goal, kept, run.beginning);
    const outcome = run.steps.some(({ replayed }) => replayed) ? 'L2' : 'miss';
    return { outcome, reason: (outcome === 'L2' && run.handedBack) || recall.reason, output, steps: run.steps };
  };
}
