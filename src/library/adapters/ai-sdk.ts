import type { LanguageModelMiddleware } from 'ai';
import type { Cache, Outcome } from '../../index.js';
import { type Invocation, readInvocation } from './ai-sdk-request.js';
import {
  collect,
  type Decision,
  decisionOf,
  type Generated,
  generatedFrom,
  metadataOf,
  type Streamed,
  type StreamPart,
  streamedFrom,
  UNREPLAYABLE,
} from './ai-sdk-result.js';
import { type AdapterOptions, readCaller } from './caller.js';

type Decided = Outcome & { value: Decision };

/** A request that the cache has stayed out of. */
type Bypassed = Pick<Outcome, 'reason'> & { status: 'BYPASS' };

type Decide = (invocation: Invocation, ask: () => Promise<Decision>) => Promise<Decided | Bypassed>;

const bypassed = (reason: Outcome['reason']): Bypassed => ({ status: 'BYPASS', reason });

function isFromCache(decided: Decided | Bypassed): decided is Decided {
  if (decided.status !== 'HIT' && decided.status !== 'COALESCED') return false;
  return decided.value.calls.length > 0 || decided.value.output !== undefined;
}

async function generate(invocation: Invocation, decide: Decide): Promise<Generated> {
  let own: PromiseLike<Generated> | undefined;
  const decided = await decide(invocation, async () => {
    own = invocation.doGenerate();
    return decisionOf(await own);
  });
  if (isFromCache(decided)) return generatedFrom(decided);
  const result = await (own ?? invocation.doGenerate());
  return { ...result, providerMetadata: { ...result.providerMetadata, ...metadataOf(decided) } };
}

/** The last part waits for the cache, so that it can say what happened, and a repeat sent at once is a hit. */
function withOutcome(live: Streamed, deciding: Promise<Decided | Bypassed>): Streamed {
  const annotate = new TransformStream<StreamPart, StreamPart>({
    async transform(part, controller) {
      if (part.type !== 'finish') return controller.enqueue(part);
      const decided = await deciding;
      controller.enqueue({ ...part, providerMetadata: { ...part.providerMetadata, ...metadataOf(decided) } });
    },
  });
  return { ...live, stream: live.stream.pipeThrough(annotate) };
}

function stream(invocation: Invocation, decide: Decide): Promise<Streamed> {
  return new Promise((resolve, reject) => {
    let asked = false;
    const deciding = decide(invocation, async () => {
      asked = true;
      const starting = Promise.resolve(invocation.doStream());
      starting.catch(reject);
      const live = await starting;
      const [forCaller, forCache] = live.stream.tee();
      resolve(withOutcome({ ...live, stream: forCaller }, deciding));
      return collect(forCache);
    });
    deciding
      .then((decided) => {
        if (isFromCache(decided)) resolve(streamedFrom(generatedFrom(decided)));
        else if (!asked) resolve(invocation.doStream().then((live) => withOutcome(live, deciding)));
      })
      .catch(reject);
  });
}

/**
 * Caches a model's answers and replays its tool calls. The result's `providerMetadata.vetocache` says what happened.
 *
 * @example
 * const model = wrapLanguageModel({ model: openai('gpt-4o-mini'), middleware: cacheMiddleware(cache, { principal }) });
 */
export function cacheMiddleware(cache: Cache, options: AdapterOptions): LanguageModelMiddleware {
  const caller = readCaller(options);
  const decide: Decide = async (invocation, ask) => {
    const request = readInvocation(invocation);
    if ('bypass' in request) return bypassed(request.bypass);
    // A guide is declined, since the inner middleware cannot be handed a shorter request.
    const deciding = cache.decide<string>({ ...request, ...caller }, (_signal, guide) =>
      guide ? UNREPLAYABLE : ask(),
    );
    // The request cannot be keyed, or a call that it shared has failed.
    return deciding.catch(() => bypassed('unsupported'));
  };
  return {
    specificationVersion: 'v3',
    wrapGenerate: (invocation) => generate(invocation, decide),
    wrapStream: (invocation) => stream(invocation, decide),
  };
}
