import { LRUCache } from 'lru-cache';
import type { Candidate, Entry, RequestKind } from '../core/entry.js';
import { digest } from '../core/keys.js';
import type { Policy } from './policy.js';
import type { Query } from './query.js';

const MOST_WORDINGS = 200_000;

export interface KnownWording {
  /** Names the entry, and stays when its answer is refreshed. */
  exactKey: string;
  similarity: number;
  kind: RequestKind;
  /** Cleared under `balanced`, which `strict` does not accept. */
  loose: boolean;
}

/**
 * Leads from a question's normal form to an entry that may serve it, with no embedder, search or verifier. It learns
 * the questions that this process stores or serves, and holds no text. What it finds is checked like any candidate.
 */
export class KnownWordings {
  readonly #known = new LRUCache<string, KnownWording>({ maxSize: MOST_WORDINGS, sizeCalculation: () => 1 });

  find(query: Query, policy: Policy): KnownWording | undefined {
    const form = this.#known.size > 0 && policy.normalForm?.(query, query.question);
    if (!form || query.exactOnly) return undefined;
    for (const scope of query.scopes) {
      const known = this.#known.get(digest(scope + form));
      if (known && (!known.loose || query.rules.profile === 'balanced')) return known;
    }
    return undefined;
  }

  stored(query: Query, policy: Policy, entry: Entry): void {
    const { text, requestKind: kind } = entry;
    if (kind) this.#learn(policy.normalForm?.(query, text), entry, { similarity: 1, kind, loose: false });
  }

  /** The gate has let the candidate serve the query. */
  cleared(query: Query, policy: Policy, { entry, similarity }: Candidate): void {
    const { question, kind, rules } = query;
    const loose = rules.profile === 'balanced';
    if (kind) this.#learn(policy.normalForm?.(query, question), entry, { similarity, kind, loose });
    this.stored(query, policy, entry);
  }

  #learn(form: string | undefined, { exactOnly, scope, exactKey }: Entry, facts: Omit<KnownWording, 'exactKey'>): void {
    if (form && !exactOnly) this.#known.set(digest(scope + form), { exactKey, ...facts });
  }
}
