import { isObject, type JsonObject, objectsIn } from '../../core/json.js';
import type { Answer } from '../../core/request.js';
import { callsIn, readUsage } from '../conversation.js';
import { jsonEvent, type StreamEvent, typedEvent } from '../events.js';
import type { Protocol, StreamSource, View } from '../protocol.js';
import { isSigned } from '../signatures.js';
import type { Stamp } from '../stamp.js';
import { anthropic } from '../vendor.js';
import { MessageAssembler } from './assemble.js';
import { read } from './read.js';
import { textExchange } from './text-exchange.js';
import { tools } from './tools.js';

const COMPLETE: readonly unknown[] = ['end_turn', 'stop_sequence', 'tool_use'];
const THINKING: readonly unknown[] = ['thinking', 'redacted_thinking'];
const REPLAYABLE: readonly unknown[] = ['text', 'tool_use', ...THINKING];
const INPUT_COUNTERS = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'];

function inspect(message: JsonObject): Omit<Answer, 'payload'> {
  const blocks = objectsIn(message.content);
  const toolCalls = callsIn([message], tools);
  const said = toolCalls.length > 0 || blocks.some(({ text }) => text);
  return {
    storable: COMPLETE.includes(message.stop_reason) && said && blocks.every(({ type }) => REPLAYABLE.includes(type)),
    content: [...blocks.map(({ text }) => text), ...toolCalls.map((call) => call.arguments)].join('\n'),
    texts: [blocks.map(({ text }) => text ?? '').join('')],
    toolCalls,
    usage: readUsage(message.usage, INPUT_COUNTERS, 'output_tokens'),
    // The provider rejects a thinking block that comes back in a conversation other than its own.
    exactOnly: blocks.some(({ type }) => THINKING.includes(type)) || isSigned(blocks),
  };
}

/** A block as it starts, and the deltas that fill it. */
function unfold(block: JsonObject): [start: JsonObject, deltas: JsonObject[]] {
  if (block.type === 'text') {
    const citations = objectsIn(block.citations).map((citation) => ({ type: 'citations_delta', citation }));
    const start = { ...block, text: '', ...(citations.length > 0 && { citations: [] }) };
    return [start, [...citations, { type: 'text_delta', text: block.text }]];
  }
  if (block.type === 'thinking') {
    const deltas = [
      { type: 'thinking_delta', thinking: block.thinking },
      { type: 'signature_delta', signature: block.signature },
    ];
    return [{ ...block, thinking: '', signature: '' }, deltas];
  }
  if (block.type !== 'tool_use') return [block, []];
  return [{ ...block, input: {} }, [{ type: 'input_json_delta', partial_json: JSON.stringify(block.input ?? {}) }]];
}

function replayStream(message: JsonObject, _view: View, stamp: Stamp): StreamEvent[] {
  const { stop_reason, stop_sequence, stop_details } = message;
  const usage = isObject(message.usage) ? message.usage : {};
  const started = {
    ...stamp.on(message),
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: { ...usage, output_tokens: 0 },
  };
  return [
    typedEvent('message_start', { message: started }),
    ...objectsIn(message.content).flatMap((block, index) => {
      const [start, deltas] = unfold(block);
      return [
        typedEvent('content_block_start', { index, content_block: start }),
        ...deltas.map((delta) => typedEvent('content_block_delta', { index, delta })),
        typedEvent('content_block_stop', { index }),
      ];
    }),
    typedEvent('message_delta', { delta: { stop_reason, stop_sequence, stop_details }, usage }),
    typedEvent('message_stop'),
  ];
}

function relay(event: StreamEvent, _view: View, { stamp }: StreamSource): StreamEvent {
  const { json, name } = event;
  return stamp && isObject(json?.message) ? jsonEvent({ ...json, message: stamp.on(json.message) }, name) : event;
}

function carries({ content_block: block, delta, message }: JsonObject): 'call' | 'text' | undefined {
  if (callsIn(objectsIn([{ content: [block] }, message]), tools).length > 0) return 'call';
  return isObject(delta) && String(delta.text ?? '').trim() ? 'text' : undefined;
}

export const messages: Protocol = {
  vendor: anthropic,
  path: '/messages',
  tools,
  textExchange,
  read,
  inspect,
  assembler: () => new MessageAssembler(),
  carries,
  relay,
  replayJson: (payload, _view, stamp) => stamp.onText(payload, 'id'),
  replayStream,
  errorEvent: (message) => jsonEvent(anthropic.errorBody(502, 'upstream_stream_broken', message), 'error'),
};
