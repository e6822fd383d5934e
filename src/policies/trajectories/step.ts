import type { Effect } from '../../core/agent-options.js';
import { canonicalJson, isObject, parseJsonOrUndefined } from '../../core/json.js';

/** One use of a tool. It is a stored format. */
export interface TrajectoryStep {
  tool: string;
  effect: Effect;
  args?: unknown;
  result?: unknown;
  /** What the step reads or changes, such as `user:4471`. A step that names nothing may touch anything. */
  resources?: readonly string[] | undefined;
}

/** The payload of an entry of kind `trajectory`. It is a stored format. */
export interface Trajectory {
  steps: readonly TrajectoryStep[];
  output?: unknown;
  /** A digest of the run's idempotency key. */
  key?: string | undefined;
  /** The stamp of the last write that its results take in. */
  since: number;
}

export const isWrite = ({ effect }: { effect?: Effect | undefined }): boolean =>
  effect !== undefined && effect !== 'read';

export function sameCall(a: Pick<TrajectoryStep, 'tool' | 'args'>, b: Pick<TrajectoryStep, 'tool' | 'args'>): boolean {
  return a.tool === b.tool && canonicalJson(a.args ?? {}) === canonicalJson(b.args ?? {});
}

function overlap({ resources: a }: TrajectoryStep, { resources: b }: TrajectoryStep): boolean {
  return !a?.length || !b?.length || a.some((resource) => b.includes(resource));
}

/** The opening reads whose results still hold. One that the run's own writes may have changed does not. */
export function unchangedReads(steps: readonly TrajectoryStep[]): TrajectoryStep[] {
  const writes = steps.filter(isWrite);
  const end = steps.findIndex((step) => isWrite(step) || writes.some((write) => overlap(write, step)));
  return steps.slice(0, end < 0 ? undefined : end);
}

/** Tools often report a failure in their result instead of throwing. */
export function reportsFailure(result: unknown): boolean {
  const value = typeof result === 'string' ? (parseJsonOrUndefined(result) ?? result) : result;
  if (typeof value === 'string') return /^\s*(?:\w*error|\w*exception|fail(?:ed|ure)|traceback)\b/i.test(value);
  if (!isObject(value)) return false;
  const errors = Array.isArray(value.errors) && value.errors.length > 0;
  const flagged =
    Boolean(value.error || value.isError || value.is_error) || value.ok === false || value.success === false;
  return errors || flagged || /^(?:error|failed|failure|[45]\d\d)$/i.test(String(value.status));
}
