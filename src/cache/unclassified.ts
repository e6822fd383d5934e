// An entry whose request has no recorded kind was stored by release 0.1.0, under laxer rules.
import type { Entry } from '../core/entry.js';
import type { Reason } from '../core/reasons.js';
import { isBoundToRequest } from './admission.js';
import { isMalformed } from './answer-format.js';
import type { Parts } from './parts.js';
import type { Policy } from './policy.js';
import type { Query } from './query.js';

/**
 * Judges such an answer as a new one would be judged, and records the verdict. What should never have been stored is
 * deleted. Decisions and trajectories live out their time.
 */
export async function review(parts: Parts, query: Query, policy: Policy, entry: Entry): Promise<Entry | undefined> {
  const { entries, kinds } = parts;
  const { kind: served, payload } = policy.unpack?.(entry).entry ?? entry;
  if (served !== 'answer' || !payload) return entry;
  const own = entry.exactKey === query.exactKey ? query : query.withQuestion(entry.text);
  const kind = await kinds.classify(own);
  const answer = { storable: true, ...query.request.readStored?.(payload), payload };
  if (kind === 'variety' || !answer.storable || answer.toolCalls?.length || isMalformed(query.request, answer)) {
    entries.remove(entry.id);
    return undefined;
  }
  if (entry.exactOnly || !isBoundToRequest(own, answer)) return entries.setRequestKind(entry, kind);
  return entries.replace(entry, { requestKind: kind, exactOnly: true });
}

/** Why such an entry may not serve a rewording after all. */
export async function objectionOnReview(
  parts: Parts,
  query: Query,
  policy: Policy,
  entry: Entry,
): Promise<Reason | undefined> {
  const reviewed = await review(parts, query, policy, entry);
  if (!reviewed || reviewed.exactOnly) return 'cold';
  const { entry: served, toolCalls } = policy.unpack?.(reviewed) ?? { entry: reviewed };
  if (toolCalls && query.request.readStored?.(served.payload).exactOnly) return 'cold';
  return policy.objection(query, reviewed);
}
