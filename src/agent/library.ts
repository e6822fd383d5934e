import type { Engine } from '../cache/engine.js';
import type { Resolves } from '../cache/resolver.js';
import type { Agents } from './agents.js';

/** What agents add to the library. Every type that this file exports is public. */
export type AgentMethods = Record<never, never>;

export function agentMethods(_parts: { engine: Engine; resolver: Resolves; agents: Agents }): AgentMethods {
  return {};
}
