import type { Candidate, Entry } from '../../core/entry.js';
import { parseJsonOrUndefined } from '../../core/json.js';
import type { Step, ToolCall } from '../../core/request.js';

/** The payload of an entry of kind `decision`. It is a stored format. */
export interface DecisionRecord {
  /** None, where the model answered in prose. */
  calls: readonly ToolCall[];
  /** The model's response. A decision that must never be served is kept without it, and only votes. */
  response?: string | undefined;
  /** Whether an argument was worked out from the clock. */
  clocked: boolean;
  /** The query's own scope, which is narrower than the entry's under the `decyra` rule. */
  situation: string;
  /** How many calls came before this decision. */
  position: number;
  previousResult: string;
}

/** An earlier decision of the model's, near the present request. */
export interface Neighbour extends Candidate {
  record: DecisionRecord;
}

export function resultType(steps: readonly Step[]): string {
  if (steps.length === 0) return 'none';
  const result = steps.at(-1)?.result;
  const value = typeof result === 'string' ? (parseJsonOrUndefined(result) ?? result) : result;
  return Array.isArray(value) ? 'array' : typeof value;
}

const parsed = new WeakMap<Entry, DecisionRecord>();

export function recordOf(entry: Entry): DecisionRecord {
  // An answer stored before any tool was declared still says that the model called none.
  if (entry.kind !== 'decision') {
    const response = entry.kind === 'answer' ? entry.payload : undefined;
    return { calls: [], response, clocked: false, situation: entry.scope, position: 0, previousResult: 'none' };
  }
  const record = parsed.get(entry) ?? (JSON.parse(entry.payload) as DecisionRecord);
  parsed.set(entry, record);
  return record;
}
