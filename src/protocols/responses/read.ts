import { type JsonObject, objectsIn, without } from '../../core/json.js';
import { idNumberer, isAbsent, isMessageList, isTokenLimit, presentFields, readConversation } from '../conversation.js';
import { readGeneration } from '../generation.js';
import { offeredTools } from '../offered-tools.js';
import { OPENAI_END_USER_FIELDS, OPENAI_LABEL_FIELDS, OPENAI_UNKEYED_FIELDS, routingTags } from '../openai-fields.js';
import { holdsRemoteFile, outsideState } from '../outside-state.js';
import { plainForms } from '../plain-forms.js';
import type { Bypass, Reading, ReadOptions } from '../protocol.js';
import { tools as dialect } from './tools.js';

export const ECHOED_FIELDS = [...OPENAI_LABEL_FIELDS, 'max_output_tokens', 'instructions'];
const UNKEYED = [...OPENAI_UNKEYED_FIELDS, ...ECHOED_FIELDS];
const STATE_FIELDS = ['previous_response_id', 'conversation', 'background', 'prompt'];
const MOST_REFERENCES = 100;
const SPELLING = {
  textType: ({ role }: JsonObject): string => (role === 'assistant' ? 'output_text' : 'input_text'),
  labelled: true,
};

const isReference = ({ type, role }: JsonObject): boolean =>
  type === 'item_reference' || (isAbsent(type) && isAbsent(role));

function withNumberedIds(items: JsonObject[]): JsonObject[] {
  const number = idNumberer();
  // A reasoning item's id stands for content that the provider holds, so it stays as it is.
  return items.map((item) => (item.type === 'reasoning' ? item : number(item, 'id', 'call_id')));
}

function itemsOf({ input }: JsonObject, known: ReadOptions['items']): unknown {
  if (typeof input === 'string') return [{ role: 'user', content: input }];
  if (!known || !isMessageList(input)) return input;
  return input.map((item) => (isReference(item) && known.get(item.id as string)) || item);
}

function keyed(body: JsonObject, items: JsonObject[]): Reading['request'] {
  const { turns, system, ...conversation } = readConversation(withNumberedIds(items), dialect);
  return Object.assign(conversation, {
    system: [body.instructions, system],
    context: {
      ...without(body, UNKEYED),
      input: turns,
      store: body.store ?? true,
      metadata: routingTags(body.metadata),
    },
  });
}

export function read(body: JsonObject, options: ReadOptions): Reading | Bypass {
  const { stream, max_output_tokens: limit } = body;
  const items = itemsOf(body, options.items);
  const tools = offeredTools(body, objectsIn(items));
  if (STATE_FIELDS.some((field) => body[field]) || holdsRemoteFile(items)) {
    return { bypass: 'server_state' };
  }
  const references = objectsIn(items)
    .filter(isReference)
    .map(({ id }) => id);
  if (references.length > 0) {
    const readable = references.length <= MOST_REFERENCES && references.every((id) => typeof id === 'string');
    return { bypass: 'server_state', ...(readable && { references }) };
  }
  const bypass = tools.hosted ? 'hosted_tool' : outsideState(body.model, body);
  if (bypass) return { bypass };
  const wellFormed =
    isMessageList(items) && (isAbsent(limit) || isTokenLimit(limit)) && typeof (stream ?? false) === 'boolean';
  if (!wellFormed) return { bypass: 'unsupported' };

  const store = body.store ?? true;
  return {
    request: {
      ...keyed(body, items),
      ...readGeneration(body),
      plainForms: plainForms(items, SPELLING, (plain) => keyed(body, plain)),
      tokenLimit: limit ?? undefined,
      tools: tools.names,
      // The id of a stored response continues the conversation of the prompt that made it.
      exactOnly: store !== false && !options.rewordStoredResponses,
    },
    endUser: presentFields(body, OPENAI_END_USER_FIELDS),
    view: { stream: stream === true, echo: presentFields(body, ECHOED_FIELDS), heldByProvider: store !== false },
  };
}
