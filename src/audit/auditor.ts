import type { Engine } from '../cache/engine.js';
import type { Resolves } from '../cache/resolver.js';

export interface Auditor extends Resolves {
  close(): Promise<void>;
}

export async function openAuditor(engine: Engine): Promise<Auditor> {
  return {
    resolve: (query, policy, start) => engine.resolver.resolve(query, policy, start),
    lookup: (query, policy) => engine.resolver.lookup(query, policy),
    admit: (...parts) => engine.resolver.admit(...parts),
    close: async () => {},
  };
}
