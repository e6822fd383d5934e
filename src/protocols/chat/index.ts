import { isObject, type JsonObject, objectsIn, without } from '../../core/json.js';
import type { Answer } from '../../core/request.js';
import { callsIn, isAbsent, readUsage } from '../conversation.js';
import { jsonEvent, type StreamEvent } from '../events.js';
import type { Protocol, View } from '../protocol.js';
import { openai } from '../vendor.js';
import { ChatAssembler } from './assemble.js';
import { read } from './read.js';
import { tools } from './tools.js';

const COMPLETE: readonly unknown[] = ['stop', 'tool_calls', 'function_call'];
/** Where compatible servers put reasoning that is signed for one conversation. */
const SIGNED_REASONING = ['reasoning_details', 'thinking_blocks', 'extra_content'];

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
    exactOnly: undecided || messages.some((message) => SIGNED_REASONING.some((field) => !isAbsent(message[field]))),
  };
}

function replayStream(response: JsonObject, { includeUsage }: View): StreamEvent[] {
  const head = { ...without(response, ['choices', 'usage']), object: 'chat.completion.chunk' };
  const chunk = (choice: JsonObject): StreamEvent =>
    jsonEvent({ ...head, choices: [choice], ...(includeUsage && { usage: null }) });

  const events = objectsIn(response.choices).flatMap((choice, position) => {
    const { index = position, logprobs, finish_reason, ...others } = without(choice, ['message']);
    const { role = 'assistant', tool_calls: calls, ...said } = messageOf(choice);
    const numbered = objectsIn(calls).map((call, place) => ({ index: place, ...call }));
    const delta = { ...said, ...(numbered.length > 0 && { tool_calls: numbered }) };
    return [
      chunk({ index, delta: { role, content: typeof said.content === 'string' ? '' : null }, finish_reason: null }),
      chunk({ index, delta, logprobs, finish_reason: null }),
      chunk({ index, delta: {}, ...others, finish_reason }),
    ];
  });
  if (includeUsage && isObject(response.usage)) events.push(jsonEvent({ ...head, choices: [], usage: response.usage }));
  return [...events, { data: '[DONE]' }];
}

/** Hides the usage that the proxy, or another caller, asked for. */
function relay(event: StreamEvent, { includeUsage }: View): StreamEvent | undefined {
  const { json } = event;
  if (includeUsage || !json || !('usage' in json)) return event;
  const onlyUsage = isObject(json.usage) && objectsIn(json.choices).length === 0 && isAbsent(json.error);
  return onlyUsage ? undefined : jsonEvent(without(json, ['usage']), event.name);
}

export const chat: Protocol = {
  vendor: openai,
  tools,
  read,
  inspect,
  assembler: () => new ChatAssembler(),
  relay,
  replayJson: (payload) => payload,
  replayStream,
  errorEvent: (message) => jsonEvent(openai.errorBody(502, 'upstream_stream_broken', message)),
};
