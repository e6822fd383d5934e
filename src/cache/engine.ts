import type { Notify } from '../core/breaker.js';
import type { Settings } from '../core/options.js';
import type { Request } from '../core/request.js';
import { openEmbedder, similarityFloor } from '../models/open-embedder.js';
import { availableThreads } from '../search/threads.js';
import { GuardedStore } from '../store/guarded-store.js';
import { openStore } from '../store/open-store.js';
import { AnswerPolicy } from './answer-policy.js';
import { Backfill } from './backfill.js';
import { Embeddings } from './embeddings.js';
import { Entries } from './entries.js';
import { type Ablation, createJudge, type Judge } from './judge.js';
import { Pipeline } from './pipeline.js';
import { Query } from './query.js';
import { RequestKinds } from './request-kinds.js';
import { Resolver } from './resolver.js';
import { Tally } from './tally.js';

export interface Health {
  status: 'ok' | 'degraded';
  failing: ('embedder' | 'verifier' | 'store')[];
}

/** The parts of a running cache, which the library, the proxy and evaluation all drive. */
export interface Engine {
  readonly settings: Settings;
  readonly notify: Notify;
  readonly entries: Entries;
  readonly embeddings: Embeddings;
  readonly judge: Judge;
  readonly kinds: RequestKinds;
  readonly answers: AnswerPolicy;
  readonly pipeline: Pipeline;
  readonly resolver: Resolver;
  readonly tally: Tally;
  /** Throws `INVALID_REQUEST`. */
  query(request: Request): Query;
  health(): Health;
  close(): Promise<void>;
}

export const warn: Notify = (message) => console.warn(`vetocache: ${message}`);

/** `ablation` is for evaluation alone. */
export async function openEngine(settings: Settings, ablation?: Ablation): Promise<Engine> {
  const notify = settings.onNotice ?? warn;
  const threads = settings.threads ?? availableThreads();
  const model = await openEmbedder(settings, threads);
  const store = new GuardedStore(await openStore(settings.store), settings.storeTimeoutMs, notify);
  const embeddings = new Embeddings(model, settings.embedderTimeoutMs, notify);
  const semantic = settings.profile !== 'exact';

  const [entries] = await Promise.all([
    Entries.open(store, { embedderId: model.id, threads, budget: model.budget, maxEntries: settings.maxEntries }),
    semantic && embeddings.start(),
  ]);
  const judge = await createJudge({ ...settings, threads }, ablation).catch(async (error) => {
    await Promise.all([entries.close(), embeddings.close()]);
    throw error;
  });
  const backfill = semantic ? new Backfill(entries, embeddings) : undefined;
  const foreign = entries.catalog.unembedded.size;
  if (semantic && foreign > 0) {
    const until = model.embed ? ' until they are embedded again, in the background' : '';
    notify(
      `${foreign} stored entries have no vector from the embedder ${model.id}; they serve exact repeats only${until}`,
    );
  }

  const tally = new Tally();
  const kinds = new RequestKinds(embeddings, settings);
  const pipeline = new Pipeline(entries, embeddings, kinds, settings, notify);
  // Text that somebody has asked to delete must not linger.
  entries.onInvalidation(({ kind }) => kind === 'trajectory' || judge.forget());
  return {
    settings,
    notify,
    entries,
    embeddings,
    judge,
    kinds,
    answers: new AnswerPolicy(judge, kinds, settings, similarityFloor(model.id, settings)),
    pipeline,
    resolver: new Resolver(pipeline, entries, tally, settings),
    tally,
    query: (request) => new Query(request, settings),
    health() {
      const states = {
        embedder: embeddings.degraded,
        verifier: judge.degraded,
        store: !entries.available || !store.writable,
      };
      const failing = (['embedder', 'verifier', 'store'] as const).filter((part) => states[part]);
      return { status: failing.length > 0 ? 'degraded' : 'ok', failing };
    },
    async close() {
      backfill?.stop();
      await Promise.all([embeddings.close(), judge.close()]);
      await entries.close();
    },
  };
}
