import { randomUUID } from 'node:crypto';
import type { Notify } from '../core/breaker.js';
import type { Entry } from '../core/entry.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import type { Settings } from '../core/options.js';
import type { Reason } from '../core/reasons.js';
import type { Answer } from '../core/request.js';
import { dependsOnVariables } from '../text/variables/variables.js';
import { isMalformed } from './answer-format.js';
import type { Embeddings } from './embeddings.js';
import type { Candidate, Entries } from './entries.js';
import type { Policy, Served } from './policy.js';
import { type Embedded, KEY_VERSION, type Query } from './query.js';
import type { RequestKinds } from './request-kinds.js';
import { isSampled, Regenerations } from './sampling.js';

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
  /** In seconds, where a caller that shared the call asked for less than the request did. */
  ttl?: number | undefined;
}

function staleness({ request }: Query, entry: Entry): Reason | undefined {
  const now = request.time ?? Date.now();
  if (now >= entry.expiresAt) return 'expired';
  return request.maxAge !== undefined && now - entry.createdAt >= request.maxAge * 1000 ? 'too_old' : undefined;
}

/** Whether an answer is signed for its conversation, or may be meant for this one user. */
function isBoundToRequest(query: Query, answer: Omit<Answer, 'payload'>, payload: string): boolean {
  return Boolean(answer.exactOnly) || dependsOnVariables(query.variables, query.question, answer.content ?? payload);
}

/** The two steps that every kind of entry goes through: `lookup` and `admit`. Neither throws. */
export class Pipeline {
  /** Told how long each stage of a semantic lookup took. */
  onStage: ((stage: Stage, milliseconds: number) => void) | undefined;
  restraint: Restraint | undefined;
  readonly #entries: Entries;
  readonly #embeddings: Embeddings;
  readonly #kinds: RequestKinds;
  readonly #settings: Settings;
  readonly #notify: Notify;
  readonly #regenerations: Regenerations;
  /** By exact key, so that a burst of identical requests is embedded once. */
  readonly #embedding = new Map<string, Promise<Embedded>>();
  #quietUntil = 0;

  constructor(entries: Entries, embeddings: Embeddings, kinds: RequestKinds, settings: Settings, notify: Notify) {
    this.#notify = notify;
    this.#entries = entries;
    this.#embeddings = embeddings;
    this.#kinds = kinds;
    this.#settings = settings;
    this.#regenerations = new Regenerations(entries.store);
  }

  async lookup(query: Query, policy: Policy): Promise<Decision> {
    const exact = await this.lookupExact(query, policy);
    return exact.status === 'MISS' ? this.lookupSimilar(query, policy, exact) : exact;
  }

  /** Unless it is a hit, the query knows its kind afterwards. */
  async lookupExact(query: Query, policy: Policy): Promise<Decision> {
    try {
      // The proxy keeps the queries of repeated requests, and an earlier failure must not stick to one.
      if (typeof query.embedded === 'string') query.embedded = undefined;
      const repeat = this.#regenerations.isRepeat(query);
      const skipped = this.#reasonToSkip(query) ?? (repeat && (await repeat) ? 'regenerate' : undefined);
      const found = skipped ? undefined : await this.findExact(query, policy).catch((error) => this.#failOpen(error));
      if (found?.status === 'HIT') return found;
      if (skipped !== 'temperature') await this.#classify(query, policy);
      const bypass = policy.bypass(query) ?? skipped;
      return bypass ? { status: 'BYPASS', reason: bypass } : (found as NoHit);
    } catch (error) {
      return this.#failOpen(error);
    }
  }

  /** The entry stored for this very request. Throws `STORE_UNAVAILABLE`. */
  async findExact(query: Query, policy: Policy): Promise<Decision> {
    let entry = await this.#entries.exact(query.exactKey);
    if (entry?.requestKind === null && policy.readsQuestion) entry = await this.#review(query, policy, entry);
    if (!entry) return { status: 'MISS', reason: 'cold' };
    if (entry.requestKind) this.#kinds.recall(query, entry.requestKind);
    const reason = policy.bypass(query) ?? staleness(query, entry) ?? policy.objection(query, entry);
    return reason ? { status: 'MISS', reason } : this.#hit('exact', { entry, similarity: 1 }, policy);
  }

  /** `exact` is the exact layer's miss, whose reason stands unless this layer has a better one. */
  async lookupSimilar(query: Query, policy: Policy, exact: NoHit): Promise<Decision> {
    const miss = (reason: Reason, refused?: Candidate): NoHit =>
      exact.reason === 'cold' ? { status: 'MISS', reason, refused } : exact;
    try {
      const closed = query.exactOnly ? 'cold' : policy.exactOnly(query);
      if (closed) return miss(closed);
      const vector = await this.#embed(query);
      if (!(vector instanceof Float32Array)) return miss(vector);

      const scope = policy.scope?.(query) ?? query.scope;
      const found = await this.#timed('search', () =>
        this.#entries.nearest(scope, vector, policy.candidates ?? TOP_K, policy.minSimilarity),
      );
      // The index is derived data, so what it nominates is checked against the entry itself.
      const inScope = found.filter(({ entry }) => entry.scope === scope && !entry.exactOnly);
      const candidates = inScope.filter(({ entry }) => !staleness(query, entry));
      if (candidates.length === 0) return miss((inScope[0] && staleness(query, inScope[0].entry)) ?? 'cold');

      const reported = await this.restraint?.reported(query, candidates);
      if (reported) return miss('reported_wrong', reported);
      const selection = await this.#timed('gate', () => policy.select(query, candidates));
      if (!selection.serve) return miss(selection.reason, selection.candidate);
      const { entry } = selection.candidate;
      const objection = entry.requestKind === null ? await this.#objectionToOld(query, policy, entry) : undefined;
      // The verifier may have taken long enough for the entry to go.
      const gone = objection ?? (this.#entries.catalog.has(entry.id) ? staleness(query, entry) : 'cold');
      if (gone) return miss(gone);
      // This very request was stored since the exact layer looked, by a call that ran beside this one.
      if (entry.exactKey === query.exactKey)
        return isSampled(query.request) ? miss('cold') : this.#hit('exact', { entry, similarity: 1 }, policy);
      const hit = this.#hit('semantic', selection.candidate, policy);
      if (!this.restraint?.overBudget(query)) return hit;
      return { status: 'MISS', reason: 'error_budget', refused: selection.candidate, withheld: hit };
    } catch (error) {
      return this.#failOpen(error);
    }
  }

  /** Returns the entry, if the answer was stored. */
  async admit(query: Query, policy: Policy, answer: Answer, admission: Admission): Promise<Entry | undefined> {
    return this.#store(query, policy, answer, admission).catch((error) => void this.#failOpen(error));
  }

  async #store(query: Query, policy: Policy, answer: Answer, admission: Admission): Promise<Entry | undefined> {
    const { request, question } = query;
    const { payload, usage } = answer;
    if (!answer.storable || payload === undefined || request.noStore || !this.#entries.store.writable) return undefined;
    this.#regenerations.answered(query);
    if (this.#tooHot(query) || Buffer.byteLength(payload) > this.#settings.maxEntryBytes) return undefined;
    if (isMalformed(request, answer)) return undefined;
    await this.#classify(query, policy);
    const terms = policy.bypass(query) ? undefined : policy.terms(query, answer);
    if (!terms) return undefined;

    const exactOnly = terms.exactOnly || query.exactOnly || isBoundToRequest(query, answer, payload);
    const embedded = exactOnly ? undefined : policy.exactOnly(query) ? request.vector : await this.#embed(query);
    const vector = embedded instanceof Float32Array ? embedded : null;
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
      text: question.replaceAll('\0', '\uFFFD').toWellFormed(),
      embedderId: vector ? this.#embeddings.model.id : null,
      vector,
      payload: terms.payload ?? payload,
      usage: usage ?? null,
      tokensNeeded: usage ? Math.min(usage.outputTokens, request.tokenLimit ?? Infinity) : (request.tokenLimit ?? null),
      requestKind: query.kind ?? null,
      createdAt,
      expiresAt: createdAt + Math.ceil(Math.min(terms.ttl, admission.ttl ?? Infinity) * 1000),
    };
    return (await this.#entries.add(entry, admission.epoch)) ? entry : undefined;
  }

  /** Lets the entry of a hit live no longer than `ttl` seconds. */
  async shorten(hit: Hit, ttl = Number.POSITIVE_INFINITY): Promise<Hit> {
    const expiresAt = hit.entry.createdAt + Math.ceil(ttl * 1000);
    const [stored] =
      expiresAt < hit.entry.expiresAt
        ? await this.#entries.store.read((store) => store.get([hit.entry.id])).catch(() => [])
        : [];
    return stored ? { ...hit, entry: { ...hit.entry, id: this.#entries.replace(stored, { expiresAt }).id } } : hit;
  }

  #tooHot({ request }: Query): boolean {
    return (request.temperature ?? 0) > this.#settings.maxTemperature;
  }

  #reasonToSkip(query: Query): Reason | undefined {
    if (this.#tooHot(query)) return 'temperature';
    if (query.request.noCache) return 'no_cache';
    return this.#entries.available ? undefined : 'store_unavailable';
  }

  async #classify(query: Query, policy: Policy): Promise<void> {
    if (policy.readsQuestion) await this.#kinds.classify(query, () => this.#embed(query));
  }

  /** A question is given to the embedder once, whatever comes of it. */
  async #embed(query: Query): Promise<Embedded> {
    query.embedded ??= query.request.vector;
    if (query.embedded) return query.embedded;
    const { exactKey, question, request } = query;
    const embedding =
      this.#embedding.get(exactKey) ??
      this.#timed('embed', async () => (await this.#embeddings.embed(question, request.principal)) ?? 'cold').finally(
        () => this.#embedding.delete(exactKey),
      );
    this.#embedding.set(exactKey, embedding);
    query.embedded = await embedding;
    return query.embedded;
  }

  /**
   * Judges an answer that was stored without its request's kind as a new one would be judged, and records the verdict.
   * What should never have been stored is deleted. Tool calls and trajectories live out their time.
   */
  async #review(query: Query, policy: Policy, entry: Entry): Promise<Entry | undefined> {
    const { kind: served, payload } = policy.unpack?.(entry).entry ?? entry;
    if (served !== 'answer' || !payload) return entry;
    const own = entry.exactKey === query.exactKey ? query : query.withQuestion(entry.text);
    const kind = await this.#kinds.classify(own, () => this.#embed(own));
    const answer = query.request.readStored?.(payload) ?? { storable: true };
    if (kind === 'variety' || !answer.storable || isMalformed(query.request, answer)) {
      this.#entries.remove(entry.id);
      return undefined;
    }
    if (entry.exactOnly || !isBoundToRequest(own, answer, payload)) return this.#entries.setRequestKind(entry, kind);
    return this.#entries.replace(entry, { requestKind: kind, exactOnly: true });
  }

  async #objectionToOld(query: Query, policy: Policy, entry: Entry): Promise<Reason | undefined> {
    const reviewed = await this.#review(query, policy, entry);
    if (!reviewed || reviewed.exactOnly) return 'cold';
    const { entry: served, toolCalls } = policy.unpack?.(reviewed) ?? { entry: reviewed };
    if (toolCalls && query.request.readStored?.(served.payload).exactOnly) return 'cold';
    return policy.objection(query, reviewed);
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
    const busy = error instanceof VetocacheError && error.code === 'QUEUE_FULL';
    return { status: 'BYPASS', reason: busy ? 'overloaded' : 'internal_error' };
  }

  async #timed<T>(stage: Stage, work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await work();
    this.onStage?.(stage, performance.now() - start);
    return result;
  }
}
