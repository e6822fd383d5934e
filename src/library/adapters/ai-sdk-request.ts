import type { LanguageModelMiddleware } from 'ai';
import { isObject } from '../../core/json.js';
import type { DecisionRequest } from '../agents.js';

export type Invocation = Parameters<NonNullable<LanguageModelMiddleware['wrapGenerate']>>[0];

type Message = Invocation['params']['prompt'][number];
type Part = Exclude<Message['content'], string>[number];

const partsOf = ({ content }: Message): Part[] => (typeof content === 'string' ? [] : content);

function textOf(message: Message): string {
  const parts = message.role === 'user' ? partsOf(message) : [];
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}

/** Without the ids that differ from run to run, and without the system prompt and the prompt. */
function keyed(messages: Message[], asked: number): unknown[] {
  const ids = messages.flatMap(partsOf).flatMap((part) => ('toolCallId' in part ? part.toolCallId : []));
  return messages.map((message, at) => [
    message.role,
    partsOf(message).map((part) => ({
      ...part,
      ...(message.role !== 'user' && { providerOptions: undefined }),
      ...('toolCallId' in part && { toolCallId: ids.indexOf(part.toolCallId) }),
      ...(part.type === 'text' && at === asked && { text: null }),
      ...(part.type === 'file' &&
        part.data instanceof Uint8Array && { data: Buffer.from(part.data).toString('base64') }),
    })),
  ]);
}

/** Nothing, where the answer depends on more than the request: a provider's own tool, or a file given by address. */
export function readInvocation({ params, model }: Invocation): Omit<DecisionRequest, 'principal'> | undefined {
  const { prompt: messages, tools = [], abortSignal: _signal, headers, includeRawChunks, ...settings } = params;
  const remote = messages.flatMap(partsOf).some((part) => part.type === 'file' && part.data instanceof URL);
  if (remote || includeRawChunks || tools.some(({ type }) => type !== 'function')) return undefined;

  const texts = messages.map(textOf);
  const asked = texts.findLastIndex(Boolean);
  const calls = messages
    .slice(asked + 1)
    .flatMap(partsOf)
    .filter((part) => part.type === 'tool-call');
  return {
    prompt: texts[asked] ?? '',
    previousPrompt: texts.slice(0, asked).findLast(Boolean),
    system: messages.flatMap(({ role, content }) => (role === 'system' ? content : [])).join('\n\n'),
    tools,
    // Their results are keyed with the messages.
    steps: calls.map(({ toolName, input }) => ({ tool: toolName, args: isObject(input) ? input : {} })),
    context: {
      model: model.modelId,
      provider: model.provider,
      settings,
      headers: { ...headers, 'user-agent': undefined },
      messages: keyed(messages, asked),
    },
  };
}
