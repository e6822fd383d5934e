import { type Context, type Span, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Observer, Stage, Trace } from '../cache/observer.js';
import type { Query } from '../cache/query.js';
import { clock } from '../core/clock.js';
import type { Answer } from '../core/request.js';
import { currentContext, genAi, isInRequest, isTracing, startSpan, usageAttributes } from './tracing.js';

const STAGE_NAMES: Record<Stage, string> = { embed: 'embed', search: 'search', gate: 'verify' };
const MOST_STAGES = 16;

/** Times are on the clock of `performance.now()`. */
interface TimedStage {
  stage: Stage;
  startedAt: number;
  endedAt: number;
}

/** Makes OpenTelemetry spans of what the cache has done, after the fact. They hold no prompt and no answer. */
export class Spans implements Observer {
  readonly #embedderId: string;
  /** A stage ends before the decision that gives it a parent. */
  readonly #stages = new WeakMap<Query, TimedStage[]>();
  readonly #calls = new WeakMap<Trace, { parent: Context; span: Span | undefined }>();

  constructor(embedderId: string) {
    this.#embedderId = embedderId;
  }

  timed(stage: Stage, milliseconds: number, query: Query): void {
    if (!isTracing()) return;
    const endedAt = performance.now();
    const stages = [...(this.#stages.get(query) ?? []), { stage, startedAt: endedAt - milliseconds, endedAt }];
    this.#stages.set(query, stages.slice(-MOST_STAGES));
  }

  decided(decided: Trace): void {
    if (!isTracing()) return;
    const { query, decision, called, calledAtOnce, startedAt } = decided;
    const parent = currentContext();
    // Shadow mode looks up later, and that is a decision of its own.
    if (decision.reason !== 'shadow') this.#lookupSpan(decided, parent);
    if (decision.status === 'HIT') return;
    // The proxy knows more of its own calls, and makes their spans itself.
    const { name, attributes } = genAi('chat', query.request.model);
    const startTime = clock.now() - (calledAtOnce ? performance.now() - startedAt : 0);
    const options = { kind: SpanKind.CLIENT, startTime, attributes: { ...attributes, 'vetocache.stage': 'upstream' } };
    this.#calls.set(decided, { parent, span: called && !isInRequest() ? startSpan(name, options, parent) : undefined });
  }

  answered(decided: Trace, answer: Answer | undefined): void {
    const call = this.#calls.get(decided);
    if (!call) return;
    // A question that the lookup did not embed may have been embedded to store its answer.
    if (decided.decision.reason !== 'shadow') this.#stageSpans(decided, call.parent, clock.now() - performance.now());
    if (!answer) call.span?.setAttribute('error.type', '_OTHER').setStatus({ code: SpanStatusCode.ERROR });
    call.span?.setAttributes(usageAttributes(answer?.usage)).end();
  }

  #lookupSpan(decided: Trace, parent: Context): void {
    const { id, query, decision, startedAt, hypothetical } = decided;
    const now = performance.now();
    const toEpoch = clock.now() - now;
    const attributes = {
      'gen_ai.request.model': genAi('chat', query.request.model).attributes['gen_ai.request.model'],
      'vetocache.stage': 'lookup',
      'vetocache.status': decision.status,
      'vetocache.reason': decision.reason,
      'vetocache.id': id,
      'vetocache.similarity': decision.status === 'HIT' ? decision.similarity : decision.refused?.similarity,
      'vetocache.shadow': hypothetical && true,
    };
    const span = startSpan('vetocache.lookup', { startTime: toEpoch + startedAt, attributes }, parent);
    this.#stageSpans(decided, trace.setSpan(parent, span), toEpoch);
    span.end(toEpoch + now);
  }

  #stageSpans({ query, startedAt: since }: Trace, parent: Context, toEpoch: number): void {
    // The proxy keeps the queries of repeated requests, so a stage may be left from an earlier one.
    const stages = this.#stages.get(query)?.filter(({ startedAt }) => startedAt >= since) ?? [];
    this.#stages.delete(query);
    for (const { stage, startedAt, endedAt } of stages) {
      const own = { name: `vetocache.${STAGE_NAMES[stage]}`, attributes: {} };
      const { name, attributes } = stage === 'embed' ? genAi('embeddings', this.#embedderId) : own;
      const options = { startTime: toEpoch + startedAt, attributes };
      startSpan(name, options, parent)
        .setAttribute('vetocache.stage', STAGE_NAMES[stage])
        .end(toEpoch + endedAt);
    }
  }
}
