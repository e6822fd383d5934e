// Requests that differ only in shape share answers. Each keeps its exact key, so they meet through an entry's scope.
import type { Candidate } from '../core/entry.js';
import type { Answer } from '../core/request.js';
import { citesByPosition } from '../text/citations.js';
import { recallsOpener } from '../text/opener.js';
import type { Parts } from './parts.js';
import type { Policy, Terms } from './policy.js';
import type { Query } from './query.js';

/** What the user reads, where that is known, since a provider's whole response is full of ids and counts. */
const proseOf = ({ texts, content, payload = '' }: Answer): string => texts?.join('\n') || (content ?? payload);

/** The widest scope that an answer is right for. */
export function scopeFor(query: Query, answer: Answer, terms: Terms): string {
  const { form, request, unordered } = query;
  if (query.dropsOpener && recallsOpener(proseOf(answer))) return query.ownScope;
  // No search finds such an entry, so its scope names the one request that it serves, in any shape.
  if (terms.exactOnly) return form === request || answer.exactOnly ? query.ownScope : query.plainKey;
  // A ranking, a list of scores or a call's argument can go by position without saying so.
  const isProse = query.kind !== 'verbatim' && !request.format && !answer.toolCalls?.length;
  if (!unordered || !isProse || terms.kind === 'trajectory') return query.scope;
  return citesByPosition(proseOf(answer), unordered.passages) ? query.scope : unordered.scope;
}

/** For a request that takes no rewording: the answer to the same words in another shape. */
export async function inAnotherShape(parts: Parts, query: Query, policy: Policy): Promise<Candidate | undefined> {
  if (!policy.readsQuestion || query.rules.profile === 'exact') return undefined;
  const entry = await parts.entries.withPlainKey(query.plainKey);
  // What release 0.1.0 stored has yet to be judged.
  if (!entry || entry.exactKey === query.exactKey || entry.requestKind === null) return undefined;
  const served = policy.unpack?.(entry).entry ?? entry;
  if (served.kind !== 'answer' || policy.objection(query, entry)) return undefined;
  // Signed reasoning is valid only in its own conversation.
  return query.request.readStored?.(served.payload).exactOnly ? undefined : { entry, similarity: 1 };
}
