import type { Notify } from '../core/breaker.js';
import type { Settings } from '../core/options.js';
import type { Entries } from '../entries/entries.js';
import type { Gate } from '../gate/gate.js';
import type { Tally } from './tally.js';

/** What the audit works with. */
export interface AuditParts {
  readonly settings: Settings;
  readonly notify: Notify;
  readonly entries: Entries;
  readonly gate: Gate;
  readonly tally: Tally;
}
