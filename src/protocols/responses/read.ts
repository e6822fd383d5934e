import { type JsonObject, objectsIn, without } from '../../core/json.js';
import type { Reason } from '../../core/reasons.js';
import { idNumberer, isAbsent, isMessageList, isTokenLimit, presentFields, readConversation } from '../conversation.js';
import { readGeneration } from '../generation.js';
import { offeredTools } from '../offered-tools.js';
import { OPENAI_END_USER_FIELDS, OPENAI_LABEL_FIELDS, OPENAI_UNKEYED_FIELDS, routingTags } from '../openai-fields.js';
import { holdsRemoteFile, outsideState } from '../outside-state.js';
import type { Reading, ReadOptions } from '../protocol.js';
import { tools as dialect } from './tools.js';

export const ECHOED_FIELDS = [...OPENAI_LABEL_FIELDS, 'max_output_tokens', 'instructions'];
const UNKEYED = [...OPENAI_UNKEYED_FIELDS, ...ECHOED_FIELDS];
const STATE_FIELDS = ['previous_response_id', 'conversation', 'background', 'prompt'];

const isReference = ({ type, role }: JsonObject): boolean =>
  type === 'item_reference' || (isAbsent(type) && isAbsent(role));

function withNumberedIds(items: JsonObject[]): JsonObject[] {
  const number = idNumberer();
  // A reasoning item's id stands for content that the provider holds, so it stays as it is.
  return items.map((item) => (item.type === 'reasoning' ? item : number(item, 'id', 'call_id')));
}

export function read(body: JsonObject, options: ReadOptions): Reading | { bypass: Reason } {
  const { stream, max_output_tokens: limit } = body;
  const items = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
  const tools = offeredTools(body, objectsIn(items));
  if (STATE_FIELDS.some((field) => body[field]) || objectsIn(items).some(isReference) || holdsRemoteFile(items)) {
    return { bypass: 'server_state' };
  }
  const bypass = tools.hosted ? 'hosted_tool' : outsideState(body.model, body);
  if (bypass) return { bypass };
  const wellFormed =
    isMessageList(items) && (isAbsent(limit) || isTokenLimit(limit)) && typeof (stream ?? false) === 'boolean';
  if (!wellFormed) return { bypass: 'unsupported' };

  const { turns, system, ...conversation } = readConversation(withNumberedIds(items), dialect);
  const store = body.store ?? true;
  return {
    request: {
      ...conversation,
      ...readGeneration(body),
      system: [body.instructions, system],
      context: { ...without(body, UNKEYED), input: turns, store, metadata: routingTags(body.metadata) },
      tokenLimit: limit ?? undefined,
      tools: tools.names,
      // The id of a stored response continues the conversation of the prompt that made it.
      exactOnly: store !== false && !options.rewordStoredResponses,
    },
    endUser: presentFields(body, OPENAI_END_USER_FIELDS),
    view: { stream: stream === true, echo: presentFields(body, ECHOED_FIELDS), heldByProvider: store !== false },
  };
}
