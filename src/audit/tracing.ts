import { AsyncLocalStorage } from 'node:async_hooks';
import {
  type Attributes,
  type Context,
  context,
  ProxyTracerProvider,
  type Span,
  type SpanOptions,
  trace,
} from '@opentelemetry/api';
import type { Usage } from '../core/entry.js';

const NO_SDK = new ProxyTracerProvider().getDelegate();
const LONGEST_MODEL = 200;

/** The span of the proxy's request. An SDK's own context would do, but it may have registered none. */
const requestContext = new AsyncLocalStorage<Context>();

/** Whether an OpenTelemetry SDK is registered. Without one, this check is all that spans cost. */
export function isTracing(): boolean {
  const provider = trace.getTracerProvider();
  return !(provider instanceof ProxyTracerProvider) || provider.getDelegate() !== NO_SDK;
}

export const currentContext = (): Context => requestContext.getStore() ?? context.active();

export const isInRequest = (): boolean => requestContext.getStore() !== undefined;

export const startSpan = (name: string, options: SpanOptions, parent: Context = currentContext()): Span =>
  trace.getTracer('vetocache').startSpan(name, options, parent);

/** Makes `parent` the parent of the spans that `work` leads to. */
export const runInRequest = <Result>(parent: Context, work: () => Result): Result =>
  requestContext.run(parent, () => context.with(parent, work));

/** The name and attributes that the GenAI conventions give to an operation on a model. */
export function genAi(operation: 'chat' | 'embeddings', named: string): { name: string; attributes: Attributes } {
  const model = named.slice(0, LONGEST_MODEL) || undefined;
  return {
    name: model ? `${operation} ${model}` : operation,
    attributes: { 'gen_ai.operation.name': operation, 'gen_ai.request.model': model },
  };
}

export const usageAttributes = (usage: Usage | undefined): Attributes => ({
  'gen_ai.usage.input_tokens': usage?.inputTokens,
  'gen_ai.usage.output_tokens': usage?.outputTokens,
  'gen_ai.usage.cache_read.input_tokens': usage?.cacheReadTokens,
  'gen_ai.usage.cache_creation.input_tokens': usage?.cacheWriteTokens,
});
