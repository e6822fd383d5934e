import { z } from 'zod';
import { replayOptions } from '../core/agent-options.js';
import { VetocacheError } from '../core/errors.js';
import { parse } from '../core/parse.js';
import type { Service } from '../service.js';
import type { LookupResult, Outcome } from './answers.js';
import { type AgentDecision, type AskModel, Decider, type DecisionRequest } from './decisions.js';
import { type AgentDefinition, type AgentRequest, type AgentRun, type AgentTools, wrapAgent } from './wrap-agent.js';

// Every type that this file exports is public.
export type { Effect } from '../core/agent-options.js';
export type { AgentDecision, DecisionRequest, ToolUse } from './decisions.js';
export type { AgentDefinition, AgentRequest, AgentRun, AgentTool } from './wrap-agent.js';

const replaySchema = z.strictObject(replayOptions);

export interface AgentMethods {
  /** One turn of an agent's loop: replays the model's decision, or calls `ask` and stores what it decides. */
  decide<Output = unknown>(
    request: DecisionRequest<Output>,
    ask: AskModel<Output>,
  ): Promise<Outcome & { value: AgentDecision<Output> }>;
  lookupDecision<Output = unknown>(request: DecisionRequest<Output>): Promise<LookupResult<AgentDecision<Output>>>;
  /** For the model's own decisions only, since they vote. Says whether it was kept. */
  setDecision<Output>(request: DecisionRequest<Output>, decision: AgentDecision<Output>): Promise<boolean>;
  /** Replaces the options `tools`, `replay` and `agents`, all three. */
  configureReplay(options: z.input<typeof replaySchema>): void;
  /** Records an agent's runs, and replays them without running the agent or its tools. */
  wrapAgent<Tools extends AgentTools, Output>(
    agent: AgentDefinition<Tools, Output>,
  ): (request: AgentRequest) => Promise<AgentRun<Output>>;
}

export function agentMethods(service: Service): AgentMethods {
  const { agents } = service;
  const decider = new Decider(service);
  const checkOpen = (): void => {
    if (agents.closed) throw new VetocacheError('CLOSED', 'the cache is closed');
  };
  return {
    async decide(request, ask) {
      checkOpen();
      if (typeof ask !== 'function')
        throw new VetocacheError('INVALID_REQUEST', 'expected a function to call on a miss');
      return decider.decide(request, ask);
    },
    async lookupDecision(request) {
      checkOpen();
      return decider.lookup(request);
    },
    async setDecision(request, decision) {
      checkOpen();
      return decider.set(request, decision);
    },
    configureReplay: (options) => agents.configure(parse(replaySchema, options, 'INVALID_OPTIONS', 'options')),
    wrapAgent(agent) {
      const run = wrapAgent(agents.trajectories, service.tally, agent);
      return async (request) => {
        checkOpen();
        return run(request);
      };
    },
  };
}
