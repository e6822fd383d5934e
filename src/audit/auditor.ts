import type { ScopeSplit } from '../cache/cache.js';
import type { Engine } from '../cache/engine.js';
import type { Resolves } from '../cache/resolver.js';
import { Inspector } from './inspector.js';
import { Journal } from './journal.js';
import { Serving } from './serving.js';
import { Shadow } from './shadow.js';

/** How long closing waits for the answers that shadow mode has yet to store. */
const CLOSING_MS = 1000;

/** The resolver, watched. */
export interface Auditor extends Resolves {
  readonly journal: Journal;
  readonly inspector: Inspector;
  scopeSplits(): ScopeSplit[];
  close(): Promise<void>;
}

export async function openAuditor(engine: Engine): Promise<Auditor> {
  const { mode, audit } = engine.settings;
  const journal = new Journal(engine);
  const inspector = new Inspector(journal);
  const resolver = mode === 'shadow' ? new Shadow(journal) : new Serving(journal);
  engine.pipeline.restraint = {
    reported: (query, candidates) => journal.labels.reported(query, candidates),
    overBudget: ({ namespace }) => journal.budget.exceeded(namespace),
  };
  if (mode === 'serve' && audit.errorBudget !== undefined && audit.share === 0) {
    engine.notify('audit.errorBudget is set but audit.share is 0, so no hit is measured against it');
  }
  return {
    journal,
    inspector,
    resolve: (query, policy, start) => resolver.resolve(query, policy, start),
    lookup: (query, policy) => resolver.lookup(query, policy),
    admit: (query, policy, answer, admission) => resolver.admit(query, policy, answer, admission),
    scopeSplits: () => journal.splits.list(),
    async close() {
      journal.background.stop();
      journal.timeline.stop();
      inspector.close();
      await journal.background.settle(CLOSING_MS);
    },
  };
}
