import { isObject, type JsonObject, objectsIn } from '../../core/json.js';
import type { Answer } from '../../core/request.js';
import { callsIn, isAbsent, readUsage } from '../conversation.js';
import { jsonEvent, type StreamEvent, typedEvent } from '../events.js';
import type { Assembler, Protocol, StreamSource, View } from '../protocol.js';
import { isSigned } from '../signatures.js';
import { openai } from '../vendor.js';
import { ECHOED_FIELDS, read } from './read.js';
import { eventsOf } from './replay.js';
import { textExchange } from './text-exchange.js';
import { CALLS, tools } from './tools.js';

const ENDINGS: readonly unknown[] = ['response.completed', 'response.incomplete', 'response.failed'];
const REPLAYABLE: readonly unknown[] = ['message', 'reasoning', ...CALLS];

function inspect(response: JsonObject): Omit<Answer, 'payload'> {
  const items = objectsIn(response.output);
  const messages = items.filter(({ type }) => type === 'message');
  const parts = messages.flatMap(({ content }) => objectsIn(content));
  // Commentary tells of the model's progress, and is not bound by the request's format.
  const answered = messages.flatMap(({ phase, content }) => (phase === 'commentary' ? [] : objectsIn(content)));
  const toolCalls = callsIn(items, tools);
  const understood =
    items.every(({ type }) => REPLAYABLE.includes(type)) && parts.every(({ type }) => type === 'output_text');
  const said = toolCalls.length > 0 || parts.some(({ text }) => text);
  return {
    storable: response.status === 'completed' && isAbsent(response.error) && understood && said,
    content: [...parts.map(({ text }) => text), ...toolCalls.map((call) => call.arguments)].join('\n'),
    texts: [answered.map(({ text }) => text ?? '').join('')],
    toolCalls,
    usage: readUsage(response.usage, ['input_tokens'], 'output_tokens'),
    exactOnly: items.some(({ type }) => type === 'reasoning') || isSigned(items),
  };
}

/** The last event carries the whole response. */
function assembler(): Assembler {
  const items: JsonObject[] = [];
  let whole: JsonObject | undefined;
  let failed = false;
  return {
    add({ json }) {
      if (json?.type === 'error') failed = true;
      if (json?.type === 'response.output_item.done' && isObject(json.item)) items.push(json.item);
      if (!ENDINGS.includes(json?.type)) return false;
      // Some compatible servers do not repeat the items.
      if (isObject(json?.response))
        whole = objectsIn(json.response.output).length > 0 ? json.response : { ...json.response, output: items };
      return true;
    },
    response: () => (failed ? undefined : whole),
  };
}

/** A response repeats fields of its request, and those must be the present caller's. */
function echoed(response: JsonObject, { echo }: View): JsonObject {
  const own = { ...response, ...echo };
  for (const field of ECHOED_FIELDS)
    if (field in response) own[field] = echo?.[field] ?? (field === 'metadata' ? {} : null);
  return own;
}

/** A Response keeps its ids, since the provider may hold it under them. */
function relay(event: StreamEvent, view: View, { stamp }: StreamSource): StreamEvent {
  const { json, name } = event;
  return stamp && isObject(json?.response)
    ? jsonEvent({ ...json, response: echoed(json.response, view) }, name)
    : event;
}

function carries({ type, item, response, delta }: JsonObject): 'call' | 'text' | undefined {
  const items = objectsIn([item, isObject(response) && response.output].flat());
  if (items.some((each) => String(each.type).endsWith('_call'))) return 'call';
  return type === 'response.output_text.delta' && String(delta).trim() ? 'text' : undefined;
}

export const responses: Protocol = {
  vendor: openai,
  path: '/responses',
  tools,
  textExchange,
  read,
  inspect,
  assembler,
  carries,
  relay,
  replayJson: (payload, view) => JSON.stringify(echoed(JSON.parse(payload), view)),
  replayStream: (response, view) => eventsOf(echoed(response, view)),
  errorEvent: (message) => {
    const fields = { code: 'upstream_stream_broken', message, param: null, sequence_number: 0 };
    // Clients differ in whether they look for the flat fields or for an `error` object.
    return typedEvent('error', { ...fields, ...openai.errorBody(502, fields.code, message) });
  },
};
