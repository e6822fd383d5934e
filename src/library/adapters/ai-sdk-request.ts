import type { LanguageModelMiddleware } from 'ai';
import { isObject } from '../../core/json.js';
import type { Reason } from '../../core/reasons.js';
import { holdsRemoteFile, outsideState } from '../../protocols/outside-state.js';
import { openerIn, type Turn } from '../../protocols/plain-forms.js';
import type { DecisionRequest } from '../agents.js';
import { unopened } from '../plain-contexts.js';

export type Invocation = Parameters<NonNullable<LanguageModelMiddleware['wrapGenerate']>>[0];

type Message = Invocation['params']['prompt'][number];
type Part = Exclude<Message['content'], string>[number];

const partsOf = ({ content }: Message): Part[] => (typeof content === 'string' ? [] : content);

function textOf(message: Message): string {
  const parts = message.role === 'user' ? partsOf(message) : [];
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}

function turnOf(message: Message): Turn {
  const [part, ...others] = partsOf(message);
  return { role: message.role, text: part?.type === 'text' && others.length === 0 ? part.text : undefined };
}

/** Bytes are no JSON. Version 6 holds them in a file's `data`, and version 7 one level down and in a tool's result too. */
function withoutBytes(value: unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (Array.isArray(value)) return value.map(withoutBytes);
  if (!isObject(value)) return value;
  const inner = ['data', 'output', ...(value.type === 'content' ? ['value'] : [])].filter((field) => field in value);
  return { ...value, ...Object.fromEntries(inner.map((field) => [field, withoutBytes(value[field])])) };
}

/** Without the ids that differ from run to run, and without the system prompt and the prompt. */
function keyed(messages: Message[], asked: number): unknown[] {
  const ids = messages.flatMap(partsOf).flatMap((part) => ('toolCallId' in part ? part.toolCallId : []));
  return messages.map((message, at) => [
    message.role,
    partsOf(message).map((part) => ({
      ...(withoutBytes(part) as Part),
      ...(message.role !== 'user' && { providerOptions: undefined }),
      ...('toolCallId' in part && { toolCallId: ids.indexOf(part.toolCallId) }),
      ...(part.type === 'text' && at === asked && { text: null }),
    })),
  ]);
}

/** Why the answer depends on more than the request, if it does. */
function reasonToBypass({ params, model }: Invocation): Reason | undefined {
  if (params.tools?.some(({ type }) => type !== 'function')) return 'hosted_tool';
  const options = Object.values(params.providerOptions ?? {});
  if (holdsRemoteFile(params.prompt) || options.some((own) => own?.conversation || own?.container))
    return 'server_state';
  // Some providers take settings when the model is made.
  const settings = { providerOptions: params.providerOptions, settings: 'settings' in model && model.settings };
  return outsideState(model.modelId, settings) ?? (params.includeRawChunks ? 'unsupported' : undefined);
}

export function readInvocation(invocation: Invocation): Omit<DecisionRequest, 'principal'> | { bypass: Reason } {
  const bypass = reasonToBypass(invocation);
  if (bypass) return { bypass };
  const { params, model } = invocation;
  const { prompt: messages, tools = [], abortSignal: _signal, headers, includeRawChunks: _raw, ...settings } = params;

  const texts = messages.map(textOf);
  const asked = texts.findLastIndex(Boolean);
  const calls = messages
    .slice(asked + 1)
    .flatMap(partsOf)
    .filter((part) => part.type === 'tool-call');
  const context = {
    model: model.modelId,
    provider: model.provider,
    settings,
    headers: { ...headers, 'user-agent': undefined },
    messages: keyed(messages, asked),
  };
  const inOpener = openerIn(messages.map(turnOf));
  if (inOpener) {
    unopened.set(context, {
      context: { ...context, messages: context.messages.filter((_, at) => !inOpener(at)) },
      previousPrompt: texts.findLast((text, at) => text && at < asked && !inOpener(at)),
    });
  }
  return {
    prompt: texts[asked] ?? '',
    previousPrompt: texts.slice(0, asked).findLast(Boolean),
    system: messages.flatMap(({ role, content }) => (role === 'system' ? content : [])).join('\n\n'),
    tools,
    // Their results are keyed with the messages.
    steps: calls.map(({ toolName, input }) => ({ tool: toolName, args: isObject(input) ? input : {} })),
    context,
  };
}
