// A library request's `context` is the caller's own JSON. Where it spells things as a provider's SDK does, the proxy's
// rules apply to it.
import { isObject, type JsonObject, objectsIn } from '../core/json.js';
import type { Request } from '../core/request.js';
import { readEndUsers, readGeneration } from '../protocols/generation.js';
import { offeredTools } from '../protocols/offered-tools.js';
import { holdsRemoteFile, outsideState } from '../protocols/outside-state.js';

/** Where callers, Ollama and Gemini nest a model's settings. */
const NESTS = ['settings', 'options', 'params', 'config', 'generationConfig'];

type ContextReading = Pick<Request, 'temperature' | 'seeded' | 'format' | 'endUsers' | 'tools' | 'bypass'>;

export function readContext(context: unknown): ContextReading {
  if (!isObject(context)) return {};
  const fields: JsonObject = Object.assign({}, ...objectsIn(NESTS.map((name) => context[name])), context);
  const messages = objectsIn(fields.messages ?? fields.input ?? fields.history);
  const tools = offeredTools(fields, messages);
  const outside = tools.hosted ? 'hosted_tool' : outsideState(fields.model, fields);
  return Object.assign(readGeneration(fields), {
    endUsers: readEndUsers(fields),
    tools: tools.names,
    bypass: outside ?? (holdsRemoteFile(messages) ? ('server_state' as const) : undefined),
  });
}
