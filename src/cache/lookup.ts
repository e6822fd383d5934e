import type { Candidate, Entry } from '../core/entry.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import { RateLimit } from '../core/rate-limit.js';
import type { Reason } from '../core/reasons.js';
import type { Decision, Hit, NoHit } from './decision.js';
import type { Stage } from './observer.js';
import type { Parts } from './parts.js';
import type { Policy, Selection } from './policy.js';
import type { Query } from './query.js';
import { isSampled, isTooHot, Regenerations } from './sampling.js';
import { inAnotherShape } from './shapes.js';
import { objectionOnReview, review } from './unclassified.js';

const TOP_K = 10;
const NOTICE_EVERY_MS = 60_000;

function staleness({ now, rules: { ttl }, request: { maxAge } }: Query, entry: Entry): Reason | undefined {
  // The entry may date from before its policy.
  if (now >= entry.expiresAt || (ttl !== undefined && now - entry.createdAt >= ttl * 1000)) return 'expired';
  return maxAge !== undefined && now - entry.createdAt >= maxAge * 1000 ? 'too_old' : undefined;
}

/** Where a hit is decided: first by the exact key, then among the nearest questions. It never throws. */
export class Lookup {
  readonly regenerations: Regenerations;
  readonly #parts: Parts;
  readonly #notices = new RateLimit(1, NOTICE_EVERY_MS);

  constructor(parts: Parts) {
    this.#parts = parts;
    this.regenerations = new Regenerations(parts.entries);
  }

  async both(query: Query, policy: Policy): Promise<Decision> {
    const exact = await this.exact(query, policy);
    return exact.status === 'MISS' ? this.similar(query, policy, exact) : exact;
  }

  /** An exact hit, a bypass, or a miss that `similar` may still turn into a hit. */
  async exact(query: Query, policy: Policy): Promise<Decision> {
    const { settings, entries, kinds } = this.#parts;
    if (query.bypass) return { status: 'BYPASS', reason: query.bypass };
    if (isTooHot(query.request, settings)) return { status: 'BYPASS', reason: 'temperature' };
    // The proxy keeps the queries of repeated requests, and an earlier failure of the embedder must not stick to one.
    if (typeof query.vector === 'string') query.vector = undefined;
    const repeat = this.regenerations.isRepeat(query);
    let found: Decision;
    if (query.request.noCache) found = { status: 'BYPASS', reason: 'no_cache' };
    else if (repeat && (await repeat)) found = { status: 'BYPASS', reason: 'regenerate' };
    else if (!entries.available) found = { status: 'BYPASS', reason: 'store_unavailable' };
    else found = await this.stored(query, policy);
    if (found.status === 'HIT') return found;
    try {
      if (policy.readsQuestion) await kinds.classify(query);
      const bypass = policy.bypass(query);
      return bypass ? { status: 'BYPASS', reason: bypass } : found;
    } catch (error) {
      return this.failOpen(error);
    }
  }

  /** Tries the entry that was stored for this very request. */
  async stored(query: Query, policy: Policy): Promise<Decision> {
    try {
      let entry = await this.#parts.entries.exact(query.exactKey);
      if (entry?.requestKind === null && policy.readsQuestion) entry = await review(this.#parts, query, policy, entry);
      if (!entry) return { status: 'MISS', reason: 'cold' };
      if (entry.requestKind) this.#parts.kinds.recall(query, entry.requestKind);
      const reason = policy.bypass(query) ?? staleness(query, entry) ?? policy.objection(query, entry);
      return reason ? { status: 'MISS', reason } : this.#hit('exact', { entry, similarity: 1 }, policy);
    } catch (error) {
      return this.failOpen(error);
    }
  }

  /** The exact layer's reason for its miss stands, unless that was only `cold`. */
  async similar(query: Query, policy: Policy, exact: NoHit): Promise<Decision> {
    const decision = await this.#nearest(query, policy).catch((error) => this.failOpen(error));
    return decision.status === 'MISS' && !decision.withheld && exact.reason !== 'cold' ? exact : decision;
  }

  /** Whatever breaks inside the cache, the request goes on to the model. */
  failOpen(error: unknown): NoHit {
    const code = error instanceof VetocacheError && error.code;
    // The store's breaker gives its own notice.
    if (code === 'STORE_UNAVAILABLE') return { status: 'BYPASS', reason: 'store_unavailable' };
    if (this.#notices.take())
      this.#parts.notify(`a lookup failed, so its request went to the model: ${messageOf(error)}`);
    return { status: 'BYPASS', reason: code === 'QUEUE_FULL' ? 'overloaded' : 'internal_error' };
  }

  /** Which of the entries that `search` finds near the question may serve it. */
  async select(
    query: Query,
    policy: Policy,
    search: (scope: string, vector: Float32Array) => Promise<Candidate[]>,
  ): Promise<Selection> {
    const refuse = (reason: Reason): Selection => ({ serve: false, reason });
    const closed = query.exactOnly ? 'cold' : policy.exactOnly(query);
    const twin = await inAnotherShape(this.#parts, query, policy);
    const servable = twin && !staleness(query, twin.entry) && !(await this.#parts.blocks.reported(query, [twin]));
    if (servable) return { serve: true, candidate: twin };
    if (closed) return refuse(closed);
    const vector = await this.#parts.vectors.of(query);
    if (typeof vector === 'string') return refuse(vector);

    const fixed = policy.scope?.(query);
    const scopes = fixed ? [fixed] : query.scopes;
    const lists = await this.#timed('search', query, () => Promise.all(scopes.map((scope) => search(scope, vector))));
    const merged = lists.flat().sort((a, b) => b.similarity - a.similarity);
    const found = merged.slice(0, policy.candidates ?? TOP_K);
    // The index is derived data, so what it nominates is checked against the entry itself.
    const inScope = found.filter(({ entry }) => scopes.includes(entry.scope) && !entry.exactOnly);
    const candidates = inScope.filter(({ entry }) => !staleness(query, entry));
    if (candidates.length === 0) return refuse((inScope[0] && staleness(query, inScope[0].entry)) ?? 'cold');

    const reported = await this.#parts.blocks.reported(query, candidates);
    if (reported) return { serve: false, reason: 'reported_wrong', candidate: reported };
    return this.#timed('gate', query, () => policy.select(query, candidates));
  }

  async #nearest(query: Query, policy: Policy): Promise<Decision> {
    const { entries, blocks } = this.#parts;
    const miss = (reason: Reason, refused?: Candidate): NoHit => ({ status: 'MISS', reason, refused });
    const selection = await this.select(query, policy, (scope, vector) =>
      entries.nearest(scope, vector, policy.candidates ?? TOP_K, policy.minSimilarity(query)),
    );
    if (!selection.serve) return miss(selection.reason, selection.candidate);
    const { entry } = selection.candidate;
    const objection =
      entry.requestKind === null ? await objectionOnReview(this.#parts, query, policy, entry) : undefined;
    // The verifier may have taken long enough for the entry to go.
    const gone = objection ?? (entries.has(entry.id) ? staleness(query, entry) : 'cold');
    if (gone) return miss(gone);
    // A call that ran beside this request has stored the very same since the exact layer looked.
    if (entry.exactKey === query.exactKey)
      return isSampled(query.request) ? miss('cold') : this.#hit('exact', { entry, similarity: 1 }, policy);
    const hit = this.#hit(selection.reason ?? 'semantic', selection.candidate, policy);
    return blocks.overBudget(query.namespace) ? { ...miss('error_budget', selection.candidate), withheld: hit } : hit;
  }

  #hit(reason: Hit['reason'], { entry, similarity }: Candidate, policy: Policy): Hit {
    this.#parts.entries.touch(entry.id);
    return { status: 'HIT', reason, entry, similarity, ...policy.unpack?.(entry) };
  }

  async #timed<Result>(stage: Stage, query: Query, work: () => Promise<Result>): Promise<Result> {
    const startedAt = performance.now();
    const result = await work();
    this.#parts.observer.timed(stage, performance.now() - startedAt, query);
    return result;
  }
}
