import type { Candidate, Entry, Neighbours } from '../core/entry.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import { RateLimit } from '../core/rate-limit.js';
import type { Reason } from '../core/reasons.js';
import type { Decision, Hit, NoHit } from './decision.js';
import type { Stage } from './observer.js';
import type { Parts } from './parts.js';
import type { Policy, Selection, Voters } from './policy.js';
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

function scopesOf(query: Query, policy: Policy): string[] {
  const fixed = policy.scope?.(query);
  return fixed ? [fixed] : query.scopes;
}

/** Where a hit is decided: by the exact key, then by a known wording, then among the nearest questions. It never throws. */
export class Lookup {
  readonly regenerations: Regenerations;
  readonly #parts: Parts;
  readonly #notices = new RateLimit(1, NOTICE_EVERY_MS);

  constructor(parts: Parts) {
    this.#parts = parts;
    this.regenerations = new Regenerations(parts.entries);
  }

  async both(query: Query, policy: Policy): Promise<Decision> {
    const hashed = await this.byHash(query, policy);
    const exact = hashed.status === 'HIT' ? hashed : await this.byKind(query, policy, hashed);
    return exact.status === 'MISS' ? this.similar(query, policy, exact) : exact;
  }

  /** A hit that needs no model, a bypass, or a miss that `similar` may still turn into a hit. */
  async byHash(query: Query, policy: Policy): Promise<Decision> {
    const { settings, entries } = this.#parts;
    if (query.bypass) return { status: 'BYPASS', reason: query.bypass };
    if (isTooHot(query.request, settings)) return { status: 'BYPASS', reason: 'temperature' };
    // The proxy keeps the queries of repeated requests, and an earlier failure of the embedder must not stick to one.
    if (typeof query.vector === 'string') query.vector = undefined;
    const repeat = this.regenerations.isRepeat(query);
    if (query.request.noCache) return { status: 'BYPASS', reason: 'no_cache' };
    if (repeat && (await repeat)) return { status: 'BYPASS', reason: 'regenerate' };
    if (!entries.available) return { status: 'BYPASS', reason: 'store_unavailable' };
    const found = await this.stored(query, policy);
    if (found.reason !== 'cold') return found;
    return (await this.#knownWording(query, policy).catch((error) => this.failOpen(error))) ?? found;
  }

  /** Turns a miss into a bypass, if the request is of a kind that is not cached. This may wait for the embedder. */
  async byKind(query: Query, policy: Policy, found: NoHit): Promise<NoHit> {
    try {
      if (policy.readsQuestion) await this.#parts.kinds.classify(query);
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

  /** Whether `similar` is sure to find nothing, so that the model can be called before the question is embedded. */
  async isHopeless(query: Query, policy: Policy): Promise<boolean> {
    const { entries } = this.#parts;
    try {
      if (!policy.readsQuestion || (await entries.withPlainKey(query.plainKey))) return false;
      if (query.exactOnly || policy.exactOnly(query)) return true;
      for (const scope of scopesOf(query, policy)) if (await entries.isSearchable(scope)) return false;
      return true;
    } catch {
      // The full lookup will meet the same failure, and report it.
      return false;
    }
  }

  /** Does for a hopeless miss, while its call is under way, what storing its answer and naming its reason need. */
  async besideCall(query: Query, policy: Policy, miss: NoHit): Promise<NoHit> {
    const found = await this.byKind(query, policy, miss);
    if (found.reason !== 'cold' || query.exactOnly || policy.exactOnly(query)) return found;
    const vector = await this.#parts.vectors.of(query);
    return typeof vector === 'string' ? { status: 'MISS', reason: vector } : found;
  }

  /** The exact layer's reason for its miss stands, unless that was only `cold`. */
  async similar(query: Query, policy: Policy, exact: NoHit): Promise<Decision> {
    if (exact.withheld) return exact;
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
    search: (scope: string, vector: Float32Array, exhaustive: boolean) => Promise<Neighbours>,
  ): Promise<Selection> {
    const refuse = (reason: Reason): Selection => ({ serve: false, reason });
    const closed = query.exactOnly ? 'cold' : policy.exactOnly(query);
    const twin = await inAnotherShape(this.#parts, query, policy);
    const servable = twin && !staleness(query, twin.entry) && !(await this.#parts.blocks.reported(query, [twin]));
    if (servable) return { serve: true, candidate: twin };
    if (closed) return refuse(closed);
    const vector = await this.#parts.vectors.of(query);
    if (typeof vector === 'string') return refuse(vector);

    const scopes = scopesOf(query, policy);
    const gather = async (exhaustive: boolean): Promise<Neighbours & { inScope: Candidate[] }> => {
      const lists = await this.#timed('search', query, () =>
        Promise.all(scopes.map((scope) => search(scope, vector, exhaustive))),
      );
      const merged = lists.flatMap(({ candidates }) => candidates).sort((a, b) => b.similarity - a.similarity);
      const found = merged.slice(0, policy.candidates ?? TOP_K);
      // The index is derived data, so what it nominates is checked against the entry itself.
      const inScope = found.filter(({ entry }) => scopes.includes(entry.scope) && !entry.exactOnly);
      const candidates = inScope.filter(({ entry }) => !staleness(query, entry));
      return { inScope, candidates, complete: lists.every(({ complete }) => complete) };
    };
    const { inScope, candidates, complete } = await gather(policy.votes === true);
    if (candidates.length === 0) return refuse((inScope[0] && staleness(query, inScope[0].entry)) ?? 'cold');

    const reported = await this.#parts.blocks.reported(query, candidates);
    if (reported) return { serve: false, reason: 'reported_wrong', candidate: reported };
    if (complete) return this.#timed('gate', query, () => policy.select(query, candidates));

    // The entry that the search missed could be the one that dissents.
    if (policy.votes) return refuse('consensus:not_enough_candidates');
    const voters: Voters = async () => {
      const all = await gather(true);
      return all.complete && !(await this.#parts.blocks.reported(query, all.candidates)) ? all.candidates : undefined;
    };
    const selection = await this.#timed('gate', query, () => policy.select(query, candidates, voters));
    // It could also be one that was reported for this question. Consensus has made the complete search already.
    const doubtful = selection.serve && !selection.reason && (await this.#parts.blocks.mayBeReported(query));
    return doubtful && !(await voters()) ? refuse('reported_wrong') : selection;
  }

  async #knownWording(query: Query, policy: Policy): Promise<Decision | undefined> {
    const { entries, wordings, kinds, blocks } = this.#parts;
    const known = wordings?.find(query, policy);
    const entry = known && (await entries.exact(known.exactKey));
    // An entry without a kind has yet to be judged.
    if (!entry || entry.requestKind === null || entry.exactOnly || !query.scopes.includes(entry.scope))
      return undefined;
    const candidate = { entry, similarity: known.similarity };
    if (staleness(query, entry) || known.similarity < policy.minSimilarity(query)) return undefined;
    if (await blocks.reported(query, [candidate])) return undefined;
    kinds.recall(query, known.kind);
    if (policy.bypass(query) || policy.objection(query, entry) || !(await entries.has(entry.id))) return undefined;
    return this.#inexactHit(query, 'semantic', candidate, policy);
  }

  async #nearest(query: Query, policy: Policy): Promise<Decision> {
    const { entries, wordings } = this.#parts;
    const miss = (reason: Reason, refused?: Candidate): NoHit => ({ status: 'MISS', reason, refused });
    const k = policy.candidates ?? TOP_K;
    const selection = await this.select(query, policy, (scope, vector, exhaustive) =>
      entries.nearest({ scope, vector, k, minSimilarity: policy.minSimilarity(query), exhaustive }),
    );
    if (!selection.serve) return miss(selection.reason, selection.candidate);
    const { entry } = selection.candidate;
    const objection =
      entry.requestKind === null ? await objectionOnReview(this.#parts, query, policy, entry) : undefined;
    // The verifier may have taken long enough for the entry to go.
    const gone = objection ?? ((await entries.has(entry.id)) ? staleness(query, entry) : 'cold');
    if (gone) return miss(gone);
    // A call that ran beside this request has stored the very same since the exact layer looked.
    if (entry.exactKey === query.exactKey)
      return isSampled(query.request) ? miss('cold') : this.#hit('exact', { entry, similarity: 1 }, policy);
    if (!selection.reason) wordings?.cleared(query, policy, selection.candidate);
    return this.#inexactHit(query, selection.reason ?? 'semantic', selection.candidate, policy);
  }

  /** It is withheld while its namespace is over the error budget. */
  #inexactHit({ namespace }: Query, reason: Hit['reason'], candidate: Candidate, policy: Policy): Decision {
    const hit = this.#hit(reason, candidate, policy);
    const over = this.#parts.blocks.overBudget(namespace);
    return over ? { status: 'MISS', reason: 'error_budget', refused: candidate, withheld: hit } : hit;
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
