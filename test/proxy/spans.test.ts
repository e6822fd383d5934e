import { context, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import OpenAI from 'openai';
import { expect, it, onTestFinished } from 'vitest';
import { isTracing } from '../../src/audit/tracing.js';
import { cacheFetch } from '../../src/proxy/fetch/index.js';
import { testCache } from '../audit/support.js';
import { chat } from '../support/apis.js';
import { mockUpstream, testProxy } from '../support/proxy.js';

const [QUESTION, REWORDED] = ['What is the capital of Peru?', 'what is the capital of Peru'];
const ROUTE = `POST ${chat.path}`;
const CALLER = 'b7ad6b7169203331';
const EMBED = expect.stringMatching(/^embeddings hashed/);

function startSdk() {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => {
    for (const api of [trace, context, propagation]) api.disable();
  });
  const named = (name) => exporter.getFinishedSpans().filter((span) => span.name === name);
  /** The spans under one, by name, each followed by its own children if it has any. */
  const under = (id) =>
    exporter
      .getFinishedSpans()
      .filter(({ parentSpanContext }) => parentSpanContext?.spanId === id)
      .flatMap((span) => [span.name, under(span.spanContext().spanId)].filter(({ length }) => length > 0));
  return { exporter, named, under };
}

const traced = (serial) => ({ headers: { traceparent: `00-${String(serial).repeat(32)}-${CALLER}-01` } });

it('does no tracing until an SDK is registered', () => {
  expect(isTracing()).toBe(false);
  startSdk();
  expect(isTracing()).toBe(true);
});

it("puts a miss, a semantic hit and an exact hit under the caller's traceparent, without their texts", async () => {
  const { exporter, named, under } = startSdk();
  const proxy = await testProxy();
  const miss = await proxy.ask(chat, QUESTION, traced(1));
  await expect.poll(() => under(CALLER)).toEqual([ROUTE, ['vetocache.lookup', [EMBED], 'chat gpt-test']]);
  expect(named('chat gpt-test')[0]).toMatchObject({
    kind: SpanKind.CLIENT,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'openai',
      'gen_ai.request.model': 'gpt-test',
      'gen_ai.usage.output_tokens': miss.json.usage.completion_tokens,
    },
  });
  const everything = exporter.getFinishedSpans().map(({ name, attributes }) => [name, attributes]);
  expect(JSON.stringify(everything)).not.toMatch(/Peru|sk-test/);

  exporter.reset();
  const hit = await proxy.ask(chat, 'Which city is the capital of Peru?', traced(2));
  await expect
    .poll(() => under(CALLER))
    .toEqual([ROUTE, ['vetocache.lookup', [EMBED, 'vetocache.search', 'vetocache.verify']]]);
  expect(new Set(exporter.getFinishedSpans().map((span) => span.spanContext().traceId))).toEqual(
    new Set(['2'.repeat(32)]),
  );
  const [{ attributes }] = named('vetocache.lookup');
  expect(attributes).toMatchObject({ 'vetocache.reason': 'semantic', 'vetocache.id': hit.headers.get('x-cache-id') });

  exporter.reset();
  await proxy.ask(chat, QUESTION, traced(3));
  await expect.poll(() => under(CALLER)).toEqual([ROUTE, ['vetocache.lookup']]);
});

it('marks a failed call, and traces one that bypasses the cache', async () => {
  const { named } = startSdk();
  const proxy = await testProxy();
  proxy.upstream.next({ status: 429, json: {} });
  await proxy.ask(chat, QUESTION, { key: null });
  await expect
    .poll(() => named('chat gpt-test'))
    .toMatchObject([{ status: { code: SpanStatusCode.ERROR }, attributes: { 'error.type': '429' } }]);
});

it("puts the library's and cacheFetch's spans under the program's own", async () => {
  const { under } = startSdk();
  const [{ cache, ask }, upstream] = [await testCache(), await mockUpstream()];
  const openai = new OpenAI({ baseURL: `${upstream.url}/v1`, apiKey: 'sk-test', fetch: cacheFetch(cache) });
  const inSpan = (work) =>
    trace.getTracer('program').startActiveSpan('work', (span) => work().then(() => span.spanContext().spanId));
  const expected = ['vetocache.lookup', [EMBED], 'chat small'];

  const wrapped = await inSpan(() => ask(QUESTION, 'Lima.', { context: { model: 'small' } }));
  await expect.poll(() => under(wrapped)).toEqual(expected);
  const messages = [{ role: 'user' as const, content: REWORDED }];
  const fetched = await inSpan(() => openai.chat.completions.create({ model: 'small', messages }));
  await expect.poll(() => under(fetched)).toEqual([ROUTE, expected]);
});
