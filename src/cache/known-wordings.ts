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

const keyOf = ({ exactOnly, scope }: Entry, form: string | undefined): string | undefined =>
  form && !exactOnly ? digest(scope + form) : undefined;

/**
 * Leads from a question's normal form to an entry that may serve it, with no embedder, search or verifier. It learns
 * the questions that this process stores or serves, and holds no text. What it finds is checked like any candidate.
 */
export class KnownWordings {
  readonly #known = new LRUCache<string, KnownWording>({ maxSize: MOST_WORDINGS, sizeCalculation: () => 1 });

  find(query: Query, policy: Policy): KnownWording | undefined {
    // A caller's own vector costs nothing, and is meant to choose the candidates.
    const form = this.#known.size > 0 && !query.request.vector && policy.normalForm?.(query, query.question);
    if (!form || query.exactOnly) return undefined;
    for (const scope of query.scopes) {
      const known = this.#known.get(digest(scope + form));
      if (known && (!known.loose || query.rules.profile === 'balanced')) return known;
    }
    return undefined;
  }

  /** A wording that is known already keeps its entry, since that pair may have been reported. */
  stored(query: Query, policy: Policy, entry: Entry): void {
    const { exactKey, text, requestKind: kind } = entry;
    const key = keyOf(entry, policy.normalForm?.(query, text));
    if (key && kind && !this.#known.has(key)) this.#known.set(key, { exactKey, similarity: 1, kind, loose: false });
  }

  /** The gate has let the candidate serve the query. */
  cleared(query: Query, policy: Policy, { entry, similarity }: Candidate): void {
    const { question, kind, rules } = query;
    const key = keyOf(entry, policy.normalForm?.(query, question));
    if (key && kind)
      this.#known.set(key, { exactKey: entry.exactKey, similarity, kind, loose: rules.profile === 'balanced' });
    this.stored(query, policy, entry);
  }
}
