import { isObject, type JsonObject, objectsIn, without } from '../../core/json.js';
import { isAbsent } from '../conversation.js';
import { jsonEvent, type StreamEvent } from '../events.js';

/** The last field of a stored response whose upstream streams usage to everybody. No client sees it. */
export const USAGE_UNASKED = 'vetocache_usage_unasked';

const saysSomething = ({ finish_reason: ending, delta }: JsonObject): boolean =>
  Boolean(ending || (isObject(delta) && (delta.content || delta.tool_calls)));

/** Asking for usage adds a chunk of its own. Usage beside a part of the answer would have come anyway. */
export function bringsUsageUnasked(chunk: JsonObject, asked: boolean): boolean {
  return isObject(chunk.usage) && (!asked || objectsIn(chunk.choices).some(saysSomething));
}

/** The event as it would have been had nobody asked for usage. */
export function withoutAskedUsage(event: StreamEvent): StreamEvent | undefined {
  const { json } = event;
  if (!json || !('usage' in json) || bringsUsageUnasked(json, true)) return event;
  const onlyUsage = isObject(json.usage) && objectsIn(json.choices).length === 0 && isAbsent(json.error);
  return onlyUsage ? undefined : jsonEvent(without(json, ['usage']), event.name);
}
