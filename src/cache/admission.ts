import { randomUUID } from 'node:crypto';
import type { Entry } from '../core/entry.js';
import { KEY_VERSION } from '../core/keys.js';
import type { Answer } from '../core/request.js';
import type { WriteTicket } from '../entries/entries.js';
import { dependsOnVariables } from '../text/variables/variables.js';
import { isMalformed } from './answer-format.js';
import type { Parts } from './parts.js';
import type { Policy, Terms } from './policy.js';
import type { Query } from './query.js';
import { isTooHot } from './sampling.js';
import { scopeFor } from './shapes.js';

/** Whether an answer may be stored, and on what terms. Every rule stands here, under its reason. */
async function termsOf(parts: Parts, query: Query, policy: Policy, answer: Answer): Promise<Terms | undefined> {
  const { settings, kinds } = parts;
  const { request } = query;
  // An error, a refusal, or an answer that was cut off.
  if (!answer.storable || answer.payload === undefined) return undefined;
  // The caller asked not to, or asked for more chance than one stored answer can stand for.
  if (request.noStore || isTooHot(request, settings)) return undefined;
  // It depends on a search, a file or a preset that the request does not hold, or a policy forbids it.
  if (query.bypass) return undefined;
  // It is too large.
  if (Buffer.byteLength(answer.payload) > settings.maxEntryBytes) return undefined;
  // It is blank, or not the JSON that was asked for, so a retry must reach the model.
  if (isMalformed(request, answer)) return undefined;
  // It goes out of date, or each asker wants a new one.
  if (policy.readsQuestion) await kinds.classify(query);
  if (policy.bypass(query)) return undefined;
  // The rest depends on what it is: an undeclared tool call is never kept, for one.
  const terms = policy.terms(query, answer);
  // The question cannot be compared with another, or the answer suits this request alone.
  return terms && { ...terms, exactOnly: terms.exactOnly || query.exactOnly || isBoundToRequest(query, answer) };
}

/** Whether an answer is signed for its conversation, or may be meant for this one user. */
export function isBoundToRequest(query: Query, { exactOnly, content, payload = '' }: Answer): boolean {
  return Boolean(exactOnly) || dependsOnVariables(query.variables, query.question, content ?? payload);
}

/** The entry that the answer would be stored as, for `ttl` seconds at the most. Nothing, if it may not be stored. */
export async function entryFor(
  parts: Parts,
  query: Query,
  policy: Policy,
  answer: Answer,
  ttl = Number.POSITIVE_INFINITY,
): Promise<Entry | undefined> {
  const terms = await termsOf(parts, query, policy, answer);
  if (!terms) return undefined;
  const { request } = query;
  const { usage } = answer;
  const made = terms.exactOnly ? undefined : policy.exactOnly(query) ? request.vector : await parts.vectors.of(query);
  const vector = made instanceof Float32Array ? made : null;
  const createdAt = query.now;
  return {
    id: randomUUID(),
    kind: terms.kind,
    keyVersion: KEY_VERSION,
    principal: request.principal,
    users: query.users,
    namespace: query.namespace,
    model: request.model,
    tags: [...(request.tags ?? [])],
    scope: policy.scope?.(query) ?? scopeFor(query, answer, terms),
    exactKey: query.exactKey,
    exactOnly: terms.exactOnly,
    text: query.question.replaceAll('\0', '\uFFFD').toWellFormed(),
    embedderId: vector ? parts.vectors.embeddings.model.id : null,
    vector,
    payload: terms.payload ?? (answer.payload as string),
    usage: usage ?? null,
    tokensNeeded: usage ? Math.min(usage.outputTokens, request.tokenLimit ?? Infinity) : (request.tokenLimit ?? null),
    requestKind: query.kind ?? null,
    createdAt,
    expiresAt: createdAt + Math.ceil(Math.min(terms.ttl, ttl) * 1000),
  };
}

/** Returns the entry, if it was stored. It is not if an invalidation since the ticket would have deleted it. */
export async function admit(
  parts: Parts,
  query: Query,
  policy: Policy,
  answer: Answer,
  ticket: WriteTicket,
  ttl?: number,
): Promise<Entry | undefined> {
  policy.answered?.(query, answer);
  const entry = parts.entries.writable ? await entryFor(parts, query, policy, answer, ttl) : undefined;
  if (entry) parts.wordings?.stored(query, policy, entry);
  return entry && (await parts.entries.add(entry, ticket)) ? entry : undefined;
}
