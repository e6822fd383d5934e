import { getHeapStatistics } from 'node:v8';
import { History } from './audit/history/history.js';
import { Inspector } from './audit/inspector.js';
import { Journal } from './audit/journal.js';
import { Spans } from './audit/spans.js';
import { Tally } from './audit/tally.js';
import { Cache } from './cache/cache.js';
import { KnownWordings } from './cache/known-wordings.js';
import { allOf, type Observer } from './cache/observer.js';
import { Query } from './cache/query.js';
import { QuestionVectors } from './cache/question-vectors.js';
import { RequestKinds } from './cache/request-kinds.js';
import { profilesIn } from './cache/rules.js';
import { type Notify, warn } from './core/breaker.js';
import type { Profile } from './core/gate-options.js';
import type { Settings } from './core/options.js';
import type { Request } from './core/request.js';
import { ThreadBudget } from './core/thread-budget.js';
import { Entries } from './entries/entries.js';
import { Gate, usesVerifier } from './gate/gate.js';
import type { Ablation } from './gate/verdict.js';
import { Embeddings } from './models/embeddings.js';
import { openEmbedder, similarityFloor } from './models/open-embedder.js';
import { ShippedVerifier } from './models/verifier.js';
import { type Agents, openAgents } from './policies/agents.js';
import { AnswerPolicy } from './policies/answers.js';
import { Consensus } from './policies/consensus/consensus.js';
import { availableThreads } from './search/threads.js';
import { GuardedStore } from './stores/guarded-store.js';
import { openStore } from './stores/open-store.js';

/** How long closing waits for the answers that shadow mode has yet to store. */
const CLOSING_MS = 1000;
/** Of the heap, at two bytes a character. */
const MEMORY_STORE_SHARE = 1 / 3;

export interface Health {
  status: 'ok' | 'degraded';
  failing: ('embedder' | 'verifier' | 'store')[];
}

/** A running cache with all its parts, as the library, the proxy and evaluation use it. */
export interface Service {
  readonly settings: Settings;
  readonly notify: Notify;
  readonly cache: Cache;
  readonly entries: Entries;
  readonly embeddings: Embeddings;
  readonly gate: Gate;
  readonly answers: AnswerPolicy;
  readonly agents: Agents;
  readonly tally: Tally;
  readonly journal: Journal;
  readonly inspector: Inspector;
  /** Throws `INVALID_REQUEST`. */
  query(request: Request): Query;
  /** Takes new values for the options that can change without a restart: `policies` and the agents'. */
  configure(changed: Settings): void;
  /** Spares the first rewording the wait, if any profile in use needs the verifier. */
  loadVerifier(): Promise<void>;
  health(): Health;
  close(): Promise<void>;
}

export interface ServiceOptions {
  /** One more observer, such as the proxy's metrics. */
  observer?: Observer | undefined;
  /** Whether to embed the stored entries that lack a vector from this embedder. */
  backfill?: boolean | undefined;
  /** `false` keeps no wording and no verdict, so that a benchmark can repeat its questions. */
  remembers?: boolean | undefined;
  /** For evaluation alone. */
  ablation?: Ablation | undefined;
}

export async function openService(
  settings: Settings,
  { observer: own = {}, ablation, backfill = true, remembers = true }: ServiceOptions = {},
): Promise<Service> {
  const notify = settings.onNotice ?? warn;
  const threads = settings.threads ?? availableThreads();
  const model = await openEmbedder(settings, threads);
  const store = new GuardedStore(await openStore(settings.store, settings.index), settings.storeTimeoutMs, notify);
  const embeddings = new Embeddings(model, settings.embedderTimeoutMs, notify);
  const semantic = (): boolean => profilesIn(settings).some((profile) => profile !== 'exact');
  const maxBytes = store.shared ? undefined : getHeapStatistics().heap_size_limit * MEMORY_STORE_SHARE;
  const { maxEntries } = settings;
  const [entries] = await Promise.all([
    Entries.open(store, { embedderId: model.id, threads, budget: model.budget, maxEntries, maxBytes }, notify),
    semantic() && embeddings.start(),
  ]);

  try {
    const budget = model.budget ?? new ThreadBudget(threads);
    const verifier = new ShippedVerifier({
      threads,
      budget,
      deadlineMs: settings.embedderTimeoutMs,
      notify,
      remembers,
    });
    const gate = new Gate(settings, verifier, ablation);
    // Text that somebody has asked to delete must not linger.
    entries.onInvalidation(({ kind }) => kind === 'trajectory' || gate.forget());
    if (backfill && semantic()) entries.startBackfill(embeddings);
    if (backfill && semantic() && entries.unembedded > 0) {
      const until = model.embed ? ' until they are embedded again, in the background' : '';
      notify(
        `${entries.unembedded} stored entries have no vector from the embedder ${model.id}; they serve exact repeats only${until}`,
      );
    }

    const tally = new Tally();
    const journal = new Journal({ settings, notify, entries, gate, tally });
    const observer = allOf([tally, journal, new Spans(model.id), own]);
    const vectors = new QuestionVectors(embeddings, observer);
    const kinds = new RequestKinds(vectors, settings);
    const wordings = remembers ? new KnownWordings() : undefined;
    const cache = new Cache({ settings, notify, entries, vectors, kinds, wordings, observer, blocks: journal.blocks });
    const consensus = settings.consensus !== false ? new Consensus(entries, model.id, settings.consensus) : undefined;
    const floorOf = (profile: Profile): number =>
      similarityFloor(model.id, { minSimilarity: settings.minSimilarity, profile });
    const answers = new AnswerPolicy(gate, kinds, settings, floorOf, consensus);
    const agents = openAgents({ settings, cache, entries, gate, answers });
    const history = await History.open(journal);
    const inspector = new Inspector(journal, cache, consensus, history);
    return {
      ...{ settings, notify, cache, entries, embeddings, gate, answers, agents, tally, journal, inspector },
      query: (request) => new Query(request, settings),
      configure(changed) {
        const wasSemantic = semantic();
        settings.policies = changed.policies;
        agents.configure(changed);
        if (wasSemantic || !semantic()) return;
        void embeddings.start();
        entries.startBackfill(embeddings);
      },
      async loadVerifier() {
        if (profilesIn(settings).some(usesVerifier)) await verifier.start();
      },
      health() {
        const states = {
          embedder: embeddings.degraded,
          verifier: verifier.degraded,
          store: !entries.available || !entries.writable,
        };
        const failing = (['embedder', 'verifier', 'store'] as const).filter((part) => states[part]);
        return { status: failing.length > 0 ? 'degraded' : 'ok', failing };
      },
      async close() {
        agents.close();
        journal.stop();
        inspector.close();
        await Promise.all([cache.settle(CLOSING_MS), journal.background.settle(CLOSING_MS)]);
        await Promise.all([consensus?.close(), history?.close()]);
        await Promise.all([embeddings.close(), verifier.close(), entries.close()]);
      },
    };
  } catch (error) {
    await Promise.all([entries.close(), embeddings.close()]);
    throw error;
  }
}
