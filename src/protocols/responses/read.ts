import { type JsonObject, objectsIn, without } from '../../core/json.js';
import type { Reason } from '../../core/reasons.js';
import {
  idNumberer,
  isAbsent,
  isMessageList,
  isRemote,
  isTokenLimit,
  presentFields,
  readConversation,
} from '../conversation.js';
import { readGeneration } from '../generation.js';
import { OPENAI_END_USER_FIELDS, OPENAI_LABEL_FIELDS, OPENAI_UNKEYED_FIELDS } from '../openai-fields.js';
import type { Reading, ReadOptions } from '../protocol.js';
import { tools as dialect } from './tools.js';

export const ECHOED_FIELDS = [...OPENAI_LABEL_FIELDS, 'max_output_tokens', 'instructions'];
const UNKEYED = [...OPENAI_UNKEYED_FIELDS, ...ECHOED_FIELDS];
const STATE_FIELDS = ['previous_response_id', 'conversation', 'background', 'prompt'];

function refersToServerState(item: JsonObject): boolean {
  const isReference = item.type === 'item_reference' || (isAbsent(item.type) && isAbsent(item.role));
  const isRemotePart = (part: JsonObject): boolean =>
    !isAbsent(part.file_id) || isRemote(part.image_url) || isRemote(part.file_url);
  return isReference || [...objectsIn(item.content), ...objectsIn(item.output)].some(isRemotePart);
}

function withNumberedIds(items: JsonObject[]): JsonObject[] {
  const number = idNumberer();
  // A reasoning item's id stands for content that the provider holds, so it stays as it is.
  return items.map((item) => (item.type === 'reasoning' ? item : number(item, 'id', 'call_id')));
}

export function read(body: JsonObject, options: ReadOptions): Reading | { bypass: Reason } {
  const { stream, max_output_tokens: limit } = body;
  const items = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
  const tools = objectsIn(body.tools);
  if (STATE_FIELDS.some((field) => body[field]) || objectsIn(items).some(refersToServerState)) {
    return { bypass: 'server_state' };
  }
  if (tools.some(({ type }) => type !== 'function' && type !== 'custom')) return { bypass: 'hosted_tool' };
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
      context: { ...without(body, UNKEYED), input: turns, store },
      tokenLimit: limit ?? undefined,
      tools: tools.map(({ name }) => String(name)),
      // The id of a stored response continues the conversation of the prompt that made it.
      exactOnly: store !== false && !options.rewordStoredResponses,
    },
    endUser: presentFields(body, OPENAI_END_USER_FIELDS),
    view: { stream: stream === true, echo: presentFields(body, ECHOED_FIELDS), heldByProvider: store !== false },
  };
}
