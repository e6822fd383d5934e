import { BaseCache } from '@langchain/core/caches';
import { AIMessage } from '@langchain/core/messages';
import type { ChatGeneration, Generation } from '@langchain/core/outputs';
import type { AgentDecision, Cache } from '../../index.js';
import { type AdapterOptions, readCaller } from './caller.js';
import { readPrompt } from './langchain-request.js';

const FINISHED = /^(?:stop|tool_calls|end_turn|stop_sequence|tool_use|completed)$/i;

/** Nothing for what is cut off, refused, malformed or signed for one conversation. */
function decisionOf(generation: Generation | ChatGeneration): AgentDecision<string> | undefined {
  const message = 'message' in generation && AIMessage.isInstance(generation.message) ? generation.message : undefined;
  const details: Record<string, unknown> = { ...generation.generationInfo, ...message?.response_metadata };
  const ending = details.finish_reason ?? details.stop_reason ?? details.finishReason ?? details.status ?? 'stop';
  const calls = (message?.tool_calls ?? []).map(({ name, args }) => ({ tool: name, args }));
  const blocks = Array.isArray(message?.content) ? message.content : [];
  const plain = blocks.every(({ type }) => ['text', 'tool_use', 'tool_call'].includes(type));
  const { refusal, reasoning, audio } = message?.additional_kwargs ?? {};
  const faulty = refusal || audio || message?.invalid_tool_calls?.length || (reasoning && calls.length > 0);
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

  constructor(cache: Cache, options: AdapterOptions) {
    super();
    this.#cache = cache;
    this.#caller = readCaller(options);
  }

  async lookup(prompt: string, llmKey: string): Promise<ChatGeneration[] | null> {
    const request = readPrompt(prompt, llmKey);
    // A request that cannot be keyed still goes to the model.
    const found =
      request && (await this.#cache.lookupDecision<string>({ ...request, ...this.#caller }).catch(() => undefined));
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
    const request = readPrompt(prompt, llmKey);
    const decision = generation && alternatives.length === 0 && decisionOf(generation);
    if (request && decision)
      await this.#cache.setDecision({ ...request, ...this.#caller }, decision).catch(() => false);
  }
}
