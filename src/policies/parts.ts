import type { Cache } from '../cache/cache.js';
import type { Settings } from '../core/options.js';
import type { Entries } from '../entries/entries.js';
import type { Gate } from '../gate/gate.js';
import type { AnswerPolicy } from './answers.js';

/** What the agents' policies work with. */
export interface AgentParts {
  readonly settings: Settings;
  readonly cache: Cache;
  readonly entries: Entries;
  readonly gate: Gate;
  readonly answers: AnswerPolicy;
}
