import type { Cache } from '../cache/cache.js';
import type { Judge } from '../cache/judge.js';
import type { Settings } from '../core/options.js';
import type { Entries } from '../entries/entries.js';
import type { AnswerPolicy } from './answers.js';

/** What the agents' policies work with. */
export interface AgentParts {
  readonly settings: Settings;
  readonly cache: Cache;
  readonly entries: Entries;
  readonly judge: Judge;
  readonly answers: AnswerPolicy;
}
