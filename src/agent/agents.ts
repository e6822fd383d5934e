import type { Engine } from '../cache/engine.js';
import type { Policy } from '../cache/policy.js';
import type { Query } from '../cache/query.js';

export interface Agents {
  /** The policy for a model request, which may offer tools. */
  policyFor(query: Query): Policy;
}

export function openAgents(engine: Engine): Agents {
  return { policyFor: () => engine.answers };
}
