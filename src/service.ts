import { type Agents, openAgents } from './agent/agents.js';
import { type Auditor, openAuditor } from './audit/auditor.js';
import { type Engine, openEngine } from './cache/engine.js';
import type { Settings } from './core/options.js';

/** A whole running cache, as the library and the proxy both use it. */
export interface Service {
  readonly engine: Engine;
  readonly agents: Agents;
  readonly resolver: Auditor;
  close(): Promise<void>;
}

export async function openService(settings: Settings): Promise<Service> {
  const engine = await openEngine(settings);
  try {
    const agents = openAgents(engine);
    const resolver = await openAuditor(engine);
    const close = (): Promise<void> => {
      agents.close();
      return resolver.close().finally(() => engine.close());
    };
    return { engine, agents, resolver, close };
  } catch (error) {
    await engine.close();
    throw error;
  }
}
