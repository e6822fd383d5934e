import { BaseCache } from '@langchain/core/caches';
import { AIMessage } from '@langchain/core/messages';
import type { ChatGeneration, Generation } from '@langchain/core/outputs';
import { label } from '../../core/fields.js';
import { parse } from '../../core/parse.js';
import type { AgentDecision, Cache, DecisionRequest } from '../../index.js';
import { isSigned } from '../../protocols/signatures.js';
import { serviceOf } from '../service-of.js';
import { type AdapterOptions, adapterOptions } from './caller.js';
import { modelIn, readLlmKey } from './langchain-key.js';
import { readPrompt } from './langchain-request.js';

export interface LangChainOptions extends AdapterOptions {
  /** Names the model and its settings, for a class that does not show them to a cache. One name serves one model. */
  model?: string | undefined;
}

const langChainOptions = adapterOptions.extend({ model: label.min(1).optional() });
/** The caches that have been told of a model without a name. An adapter may be made for each request. */
const told = new WeakSet<Cache>();

const FINISHED = /^(?:stop|tool_calls|end_turn|stop_sequence|tool_use|completed)$/i;

/** Nothing for what is cut off, refused, malformed or signed for one conversation. */
function decisionOf(generation: Generation | ChatGeneration): AgentDecision<string> | undefined {
  const message = 'message' in generation && AIMessage.isInstance(generation.message) ? generation.message : undefined;
  const details: Record<string, unknown> = { ...generation.generationInfo, ...message?.response_metadata };
  const ending =
    details.finish_reason ??
    details.stop_reason ??
    details.finishReason ??
    details.done_reason ??
    details.status ??
    'stop';
  const calls = (message?.tool_calls ?? []).map(({ name, args }) => ({ tool: name, args }));
  const blocks = Array.isArray(message?.content) ? message.content : [];
  const plain = blocks.every(({ type }) => ['text', 'tool_use', 'tool_call'].includes(type));
  const { refusal, reasoning, audio } = message?.additional_kwargs ?? {};
  const signed = calls.length > 0 && (reasoning || isSigned([message?.additional_kwargs, message?.tool_calls, blocks]));
  const faulty = refusal || audio || message?.invalid_tool_calls?.length || signed;
  return FINISHED.test(String(ending)) && plain && !faulty
    ? { calls, output: generation.text || undefined }
    : undefined;
}

/**
 * Caches a model's answers and replays its tool calls. A hit's `response_metadata.vetocache` says why it was served.
 *
 * @example
 * const model = new ChatOpenAI({ model: 'gpt-4o-mini', cache: new LangChainCache(cache, { principal }) });
 */
export class LangChainCache extends BaseCache {
  readonly #cache: Cache;
  readonly #caller: AdapterOptions;
  readonly #model: string | undefined;

  constructor(cache: Cache, options: LangChainOptions) {
    super();
    this.#cache = cache;
    const { model, ...caller } = parse(langChainOptions, options, 'INVALID_OPTIONS', 'options');
    this.#caller = caller;
    this.#model = model;
  }

  async lookup(prompt: string, llmKey: string): Promise<ChatGeneration[] | null> {
    const request = this.#read(prompt, llmKey);
    // A request that cannot be keyed still goes to the model.
    const found = request && (await this.#cache.lookupDecision<string>(request).catch(() => undefined));
    if (found?.status !== 'HIT') return null;
    const { value, status, reason, id } = found;
    const text = value.output ?? '';
    const calls = value.calls.map((call) => ({
      id: call.id,
      name: call.tool,
      args: call.args,
      type: 'tool_call' as const,
    }));
    const metadata = { vetocache: { status, reason, id } };
    return [{ text, message: new AIMessage({ content: text, tool_calls: calls, response_metadata: metadata }) }];
  }

  async update(prompt: string, llmKey: string, [generation, ...alternatives]: Generation[]): Promise<void> {
    const request = this.#read(prompt, llmKey);
    const decision = generation && alternatives.length === 0 && decisionOf(generation);
    if (request && decision) await this.#cache.setDecision(request, decision).catch(() => false);
  }

  #read(prompt: string, llmKey: string): DecisionRequest<string> | undefined {
    const request = readPrompt(prompt, llmKey, this.#model);
    if (request) return { ...request, ...this.#caller };
    const settings = readLlmKey(llmKey);
    if (!this.#model && !modelIn(settings) && !told.has(this.#cache)) {
      told.add(this.#cache);
      serviceOf
        .get(this.#cache)
        ?.notify(
          `LangChain does not say which ${settings._type ?? 'chat'} model it calls, so its answers are not cached; ` +
            'name it, as in new LangChainCache(cache, { principal, model })',
        );
    }
    return undefined;
  }
}
