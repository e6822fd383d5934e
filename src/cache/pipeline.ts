import { randomUUID } from 'node:crypto';
import type { Notify } from '../core/breaker.js';
import type { Entry } from '../core/entry.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import type { Reason } from '../core/reasons.js';
import type { Answer } from '../core/request.js';
import type { Embeddings } from './embeddings.js';
import type { Candidate, Entries } from './entries.js';
import type { Policy, Served } from './policy.js';
import { KEY_VERSION, type Query } from './query.js';
import { dependsOnVariables } from './variables.js';

const TOP_K = 10;
const NOTICE_EVERY_MS = 60_000;

export interface Hit extends Served {
  status: 'HIT';
  reason: 'exact' | 'semantic';
  similarity: number;
}

export interface NoHit {
  status: 'MISS' | 'BYPASS';
  reason: Reason;
  /** The candidate that the reason is about. */
  refused?: Candidate | undefined;
  /** What would have been served, had the namespace been within its error budget. */
  withheld?: Hit | undefined;
  /** The question's vector, if the lookup made one, so that admission need not embed it again. */
  vector?: Float32Array | undefined;
}

export type Decision = Hit | NoHit;

/** What has been learnt of wrong hits. It can only turn a semantic hit into a miss. */
export interface Restraint {
  /** A candidate that was reported as wrong for this question. */
  reported(query: Query, candidates: readonly Candidate[]): Promise<Candidate | undefined>;
  overBudget(query: Query): boolean;
}

export type Stage = 'embed' | 'search' | 'gate';

export interface Admission {
  /** `entries.epoch` from before the answer was asked for. */
  epoch: number;
  vector?: Float32Array | undefined;
}

function staleness({ request }: Query, entry: Entry): Reason | undefined {
  const now = request.time ?? Date.now();
  if (now >= entry.expiresAt) return 'expired';
  return request.maxAge !== undefined && now - entry.createdAt >= request.maxAge * 1000 ? 'too_old' : undefined;
}

/** The two steps that every kind of entry goes through: `lookup` and `admit`. Neither throws. */
export class Pipeline {
  /** Told how long each stage of a semantic lookup took. */
  onStage: ((stage: Stage, milliseconds: number) => void) | undefined;
  restraint: Restraint | undefined;
  readonly #entries: Entries;
  readonly #embeddings: Embeddings;
  readonly #maxEntryBytes: number;
  readonly #notify: Notify;
  #quietUntil = 0;

  constructor(entries: Entries, embeddings: Embeddings, maxEntryBytes: number, notify: Notify) {
    this.#notify = notify;
    this.#entries = entries;
    this.#embeddings = embeddings;
    this.#maxEntryBytes = maxEntryBytes;
  }

  async lookup(query: Query, policy: Policy): Promise<Decision> {
    const exact = await this.lookupExact(query, policy);
    return exact.status === 'MISS' ? this.lookupSimilar(query, policy, exact) : exact;
  }

  async lookupExact(query: Query, policy: Policy): Promise<Decision> {
    const bypass = policy.bypass(query) ?? (query.request.noCache ? 'no_cache' : undefined);
    if (bypass) return { status: 'BYPASS', reason: bypass };
    if (!this.#entries.available) return { status: 'BYPASS', reason: 'store_unavailable' };
    try {
      const entry = await this.#entries.exact(query.exactKey);
      if (!entry) return { status: 'MISS', reason: 'cold' };
      const reason = staleness(query, entry) ?? policy.objection(query, entry);
      return reason ? { status: 'MISS', reason } : this.#hit('exact', { entry, similarity: 1 }, policy);
    } catch (error) {
      return this.#failOpen(error);
    }
  }

  /** `exact` is the exact layer's miss, whose reason stands unless this layer has a better one. */
  async lookupSimilar(query: Query, policy: Policy, exact: NoHit): Promise<Decision> {
    const miss = (reason: Reason, detail?: Partial<NoHit>): NoHit =>
      exact.reason === 'cold' ? { status: 'MISS', reason, ...detail } : { ...exact, vector: detail?.vector };
    const closed = query.exactOnly ? 'cold' : policy.exactOnly(query);
    if (closed) return miss(closed);

    const { request, question } = query;
    const vector =
      request.vector ?? (await this.#timed('embed', () => this.#embeddings.embed(question, request.principal)));
    if (typeof vector !== 'object') return miss(vector ?? 'cold');
    try {
      const scope = policy.scope?.(query) ?? query.scope;
      const found = await this.#timed('search', () =>
        this.#entries.nearest(scope, vector, policy.candidates ?? TOP_K, policy.minSimilarity),
      );
      // The index is derived data, so what it nominates is checked against the entry itself.
      const inScope = found.filter(({ entry }) => entry.scope === scope && !entry.exactOnly);
      const candidates = inScope.filter(({ entry }) => !staleness(query, entry));
      if (candidates.length === 0)
        return miss((inScope[0] && staleness(query, inScope[0].entry)) ?? 'cold', { vector });

      const reported = await this.restraint?.reported(query, candidates);
      if (reported) return miss('reported_wrong', { refused: reported, vector });
      const selection = await this.#timed('gate', () => policy.select(query, candidates));
      if (!selection.serve) return miss(selection.reason, { refused: selection.candidate, vector });
      const { entry } = selection.candidate;
      // The verifier may have taken long enough for the entry to go.
      const gone = this.#entries.catalog.has(entry.id) ? staleness(query, entry) : 'cold';
      if (gone) return miss(gone, { vector });
      // Another process may have stored this very request since the exact layer looked.
      if (entry.exactKey === query.exactKey) return this.#hit('exact', { entry, similarity: 1 }, policy);
      const hit = this.#hit('semantic', selection.candidate, policy);
      if (!this.restraint?.overBudget(query)) return hit;
      return { status: 'MISS', reason: 'error_budget', refused: selection.candidate, withheld: hit, vector };
    } catch (error) {
      return { ...this.#failOpen(error), vector };
    }
  }

  /** Returns the entry, if the answer was stored. */
  async admit(query: Query, policy: Policy, answer: Answer, admission: Admission): Promise<Entry | undefined> {
    const { request, question } = query;
    const { payload, usage } = answer;
    if (!answer.storable || payload === undefined || request.noStore || !this.#entries.store.writable) return undefined;
    const terms = Buffer.byteLength(payload) <= this.#maxEntryBytes ? policy.terms(query, answer) : undefined;
    if (!terms) return undefined;

    const personal = dependsOnVariables(query.variables, question, answer.content ?? payload);
    const exactOnly = terms.exactOnly || query.exactOnly || Boolean(answer.exactOnly) || personal;
    let vector = exactOnly ? undefined : (admission.vector ?? request.vector);
    if (!vector && !exactOnly && !policy.exactOnly(query)) {
      const embedded = await this.#embeddings.embed(question, request.principal);
      if (typeof embedded === 'object') vector = embedded;
    }
    const createdAt = request.time ?? Date.now();
    const entry: Entry = {
      id: randomUUID(),
      kind: terms.kind,
      keyVersion: KEY_VERSION,
      principal: request.principal,
      namespace: query.namespace,
      model: request.model,
      tags: [...(request.tags ?? [])],
      scope: policy.scope?.(query) ?? query.scope,
      exactKey: query.exactKey,
      exactOnly,
      // A slice would keep the whole prompt in memory.
      text: Buffer.from(question.replaceAll('\0', '\uFFFD')).toString(),
      embedderId: vector ? this.#embeddings.model.id : null,
      vector: vector ?? null,
      payload: terms.payload ?? payload,
      usage: usage ?? null,
      tokensNeeded: usage ? Math.min(usage.outputTokens, request.tokenLimit ?? Infinity) : (request.tokenLimit ?? null),
      requestKind: null,
      createdAt,
      expiresAt: createdAt + Math.ceil(terms.ttl * 1000),
    };
    return (await this.#entries.add(entry, admission.epoch)) ? entry : undefined;
  }

  #hit(reason: Hit['reason'], { entry, similarity }: Candidate, policy: Policy): Hit {
    this.#entries.catalog.touch(entry.id);
    return { status: 'HIT', reason, entry, similarity, ...policy.unpack?.(entry) };
  }

  /** Whatever breaks inside the cache, the request goes on to the model. */
  #failOpen(error: unknown): NoHit {
    // The store's breaker gives its own notice.
    if (error instanceof VetocacheError && error.code === 'STORE_UNAVAILABLE') {
      return { status: 'BYPASS', reason: 'store_unavailable' };
    }
    if (Date.now() >= this.#quietUntil) {
      this.#quietUntil = Date.now() + NOTICE_EVERY_MS;
      this.#notify(`a lookup failed, so its request went to the model: ${messageOf(error)}`);
    }
    return { status: 'BYPASS', reason: 'overloaded' };
  }

  async #timed<T>(stage: Stage, work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await work();
    this.onStage?.(stage, performance.now() - start);
    return result;
  }
}
