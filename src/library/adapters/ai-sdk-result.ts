import { isObject, parseJsonOrUndefined } from '../../core/json.js';
import type { AgentDecision, Outcome } from '../../index.js';
import { isSigned } from '../../protocols/signatures.js';
import type { Invocation } from './ai-sdk-request.js';

export type Generated = Awaited<ReturnType<Invocation['doGenerate']>>;
export type Streamed = Awaited<ReturnType<Invocation['doStream']>>;
export type StreamPart = Streamed['stream'] extends ReadableStream<infer Part> ? Part : never;

/** A decision's output is its text. One that cannot be replayed faithfully has neither calls nor output. */
export type Decision = AgentDecision<string>;

export const UNREPLAYABLE: Decision = { calls: [] };

/** Parts of a stream that are no content of their own. One of a kind that we do not know is content. */
const FRAMING = /^(?:(?:stream|text|reasoning|tool-input)-(?:start|delta|end)|response-metadata|raw|ping)$/;

const NO_TOKENS: Generated['usage'] = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

export function decisionOf({ content, finishReason }: Pick<Generated, 'content' | 'finishReason'>): Decision {
  const made = content.filter((part) => part.type === 'tool-call');
  const calls = made.flatMap(({ toolName, input }) => {
    const args = parseJsonOrUndefined(input || '{}');
    return isObject(args) ? { tool: toolName, args } : [];
  });
  // A provider wants the reasoning behind a call back with its result, and signs it for one conversation.
  const signed = made.length > 0 && (content.some(({ type }) => type === 'reasoning') || isSigned(content));
  const understood = content.every(({ type }) => ['text', 'reasoning', 'tool-call'].includes(type));
  const finished = finishReason.unified === 'stop' || finishReason.unified === 'tool-calls';
  if (!finished || !understood || signed || calls.length < made.length) return UNREPLAYABLE;
  return { calls, output: content.map((part) => (part.type === 'text' ? part.text : '')).join('') || undefined };
}

export async function collect(stream: ReadableStream<StreamPart>): Promise<Decision> {
  const content: Generated['content'] = [];
  let finishReason: Generated['finishReason'] | undefined;
  let failed = false;
  for await (const part of stream) {
    if (part.type === 'text-delta') content.push({ type: 'text', text: part.delta });
    else if (part.type === 'reasoning-start') content.push({ type: 'reasoning', text: '' });
    else if (part.type === 'finish') finishReason = part.finishReason;
    else if (part.type === 'error') failed = true;
    else if (!FRAMING.test(part.type)) content.push(part as Generated['content'][number]);
  }
  return finishReason && !failed ? decisionOf({ content, finishReason }) : UNREPLAYABLE;
}

export function metadataOf({
  status,
  reason,
  id,
}: Pick<Outcome, 'status' | 'reason'> & { id?: string }): NonNullable<Generated['providerMetadata']> {
  return { vetocache: { status, reason, id } };
}

export function generatedFrom({ value: { calls, output }, ...outcome }: Outcome & { value: Decision }): Generated {
  const content: Generated['content'] = calls.map(({ id = '', tool, args }) => ({
    type: 'tool-call',
    toolCallId: id,
    toolName: tool,
    input: JSON.stringify(args),
  }));
  if (output) content.unshift({ type: 'text', text: output });
  const finishReason = { unified: calls.length > 0 ? 'tool-calls' : 'stop', raw: undefined } as const;
  return { content, finishReason, usage: NO_TOKENS, warnings: [], providerMetadata: metadataOf(outcome) };
}

export function streamedFrom({ content, finishReason, usage, providerMetadata }: Generated): Streamed {
  const parts: StreamPart[] = [{ type: 'stream-start', warnings: [] }];
  for (const part of content) {
    if (part.type === 'tool-call') parts.push(part);
    if (part.type !== 'text') continue;
    parts.push(
      { type: 'text-start', id: '0' },
      { type: 'text-delta', id: '0', delta: part.text },
      { type: 'text-end', id: '0' },
    );
  }
  parts.push({ type: 'finish', finishReason, usage, providerMetadata });
  return {
    stream: new ReadableStream({
      start(controller) {
        for (const part of parts) controller.enqueue(part);
        controller.close();
      },
    }),
  };
}
