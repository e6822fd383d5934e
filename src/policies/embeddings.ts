import type { Policy } from '../cache/policy.js';

/** Each input of an embeddings request is an entry of its own, served on an exact repeat only. */
export const embeddingPolicy: Policy = {
  minSimilarity: () => 1,
  bypass: () => undefined,
  mayShare: () => true,
  exactOnly: () => 'cold',
  objection: (_query, entry) => (entry.kind === 'embedding' ? undefined : 'cold'),
  select: async () => ({ serve: false, reason: 'cold' }),
  terms: ({ ttl }) => ({ kind: 'embedding', ttl, exactOnly: true }),
};
