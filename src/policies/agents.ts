import type { Policy } from '../cache/policy.js';
import type { Query } from '../cache/query.js';
import type { ReplaySettings } from '../core/agent-options.js';
import { type AgentProfile, DecisionPolicy } from './decisions/decision-policy.js';
import type { AgentParts } from './parts.js';
import { Trajectories } from './trajectories/trajectories.js';
import { votingRules } from './voting.js';

export interface Agents {
  readonly trajectories: Trajectories;
  readonly closed: boolean;
  /** The policy for one model request, which may offer tools. */
  policyFor(query: Query): Policy;
  /** Replaces the declarations. Stored decisions are judged by the new ones from the next request on. */
  configure(settings: ReplaySettings): void;
  close(): void;
}

function profilesOf({ tools, replay, agents }: ReplaySettings): (namespace: string) => AgentProfile {
  const profile = (own: ReplaySettings['agents'][string]): AgentProfile => ({
    effects: new Map(Object.entries({ ...tools, ...own.tools })),
    rules: votingRules({ ...replay, ...own.replay }),
  });
  const common = profile({});
  const byNamespace = new Map(Object.entries(agents).map(([namespace, own]) => [namespace, profile(own)]));
  return (namespace) => byNamespace.get(namespace) ?? common;
}

export function openAgents(parts: AgentParts): Agents {
  let profileOf = profilesOf(parts.settings);
  let closed = false;
  const trajectories = new Trajectories(parts);
  return {
    trajectories,
    get closed() {
      return closed;
    },
    policyFor({ request: { tools = [] }, namespace }) {
      const profile = profileOf(namespace);
      return tools.some((tool) => profile.effects.has(tool)) ? new DecisionPolicy(parts, profile) : parts.answers;
    },
    configure(settings) {
      profileOf = profilesOf(settings);
    },
    close() {
      closed = true;
      trajectories.writes.stop();
    },
  };
}
