import { isObject, type JsonObject, objectsIn, without } from '../../core/json.js';
import type { Answer } from '../../core/request.js';
import { callsIn, isAbsent, readUsage } from '../conversation.js';
import { jsonEvent, type StreamEvent } from '../events.js';
import type { Protocol, StreamSource, View } from '../protocol.js';
import { isSigned } from '../signatures.js';
import type { Stamp } from '../stamp.js';
import { openai } from '../vendor.js';
import { ChatAssembler } from './assemble.js';
import { read } from './read.js';
import { textExchange } from './text-exchange.js';
import { tools } from './tools.js';
import { USAGE_UNASKED, withoutAskedUsage } from './usage.js';

const COMPLETE: readonly unknown[] = ['stop', 'tool_calls', 'function_call'];
const ENDS_WITH_USAGE_UNASKED = `"${USAGE_UNASKED}":true}`;

const messageOf = (choice: JsonObject): JsonObject => (isObject(choice.message) ? choice.message : {});

/** Some compatible servers answer with a list of parts. */
function textOf({ content }: JsonObject): string {
  if (typeof content === 'string') return content;
  return objectsIn(content)
    .map(({ text }) => text ?? '')
    .join('');
}

function isComplete(choice: JsonObject): boolean {
  const message = messageOf(choice);
  const called = callsIn([message], tools).length > 0;
  const said = choice.finish_reason === 'stop' && Boolean(message.content);
  return COMPLETE.includes(choice.finish_reason) && !message.refusal && (called || said);
}

function inspect(response: JsonObject): Omit<Answer, 'payload'> {
  const choices = objectsIn(response.choices);
  const messages = choices.map(messageOf);
  const toolCalls = callsIn(messages, tools);
  // Several choices are alternatives, not one decision.
  const undecided = toolCalls.length > 0 && choices.length > 1;
  return {
    storable: isAbsent(response.error) && choices.length > 0 && choices.every(isComplete),
    content: JSON.stringify(messages.map((message) => Object.values(without(message, ['role'])))),
    texts: messages.map(textOf),
    toolCalls,
    usage: readUsage(response.usage, ['prompt_tokens'], 'completion_tokens'),
    exactOnly: undecided || isSigned(messages),
  };
}

function replayStream(response: JsonObject, { includeUsage }: View, stamp: Stamp): StreamEvent[] {
  const head = { ...stamp.on(without(response, ['choices', 'usage', USAGE_UNASKED])), object: 'chat.completion.chunk' };
  const chunk = (choice: JsonObject, usage: unknown = includeUsage ? null : undefined): StreamEvent =>
    jsonEvent({ ...head, choices: [choice], usage });
  const unasked = !includeUsage && response[USAGE_UNASKED] ? response.usage : undefined;

  const events = objectsIn(response.choices).flatMap((choice, position, { length }) => {
    const { index = position, logprobs, finish_reason, ...others } = without(choice, ['message']);
    const { role = 'assistant', tool_calls: calls, ...said } = messageOf(choice);
    const numbered = objectsIn(calls).map((call, place) => ({ index: place, ...call }));
    const delta = { ...said, ...(numbered.length > 0 && { tool_calls: numbered }) };
    return [
      chunk({ index, delta: { role, content: typeof said.content === 'string' ? '' : null }, finish_reason: null }),
      chunk({ index, delta, logprobs, finish_reason: null }),
      chunk({ index, delta: {}, ...others, finish_reason }, position === length - 1 ? unasked : undefined),
    ];
  });
  if (includeUsage && isObject(response.usage)) events.push(jsonEvent({ ...head, choices: [], usage: response.usage }));
  return [...events, { data: '[DONE]' }];
}

function replayJson(payload: string, _view: View, stamp: Stamp): string {
  if (!payload.endsWith(ENDS_WITH_USAGE_UNASKED)) return stamp.onText(payload, 'id and created');
  return JSON.stringify(stamp.on(without(JSON.parse(payload), [USAGE_UNASKED])));
}

function relay(
  event: StreamEvent,
  { includeUsage }: View,
  { usageAsked, stamp }: StreamSource,
): StreamEvent | undefined {
  const own = stamp && event.json ? jsonEvent(stamp.on(event.json), event.name) : event;
  return usageAsked && !includeUsage ? withoutAskedUsage(own) : own;
}

function carries({ choices }: JsonObject): 'call' | 'text' | undefined {
  const said = objectsIn(choices).flatMap(({ delta, message }) => objectsIn([delta, message]));
  if (callsIn(said, tools).length > 0) return 'call';
  return said.some((message) => textOf(message).trim()) ? 'text' : undefined;
}

export const chat: Protocol = {
  vendor: openai,
  path: '/chat/completions',
  tools,
  textExchange,
  read,
  inspect,
  assembler: (usageAsked) => new ChatAssembler(usageAsked),
  carries,
  relay,
  replayJson,
  replayStream,
  errorEvent: (message) => jsonEvent(openai.errorBody(502, 'upstream_stream_broken', message)),
};
