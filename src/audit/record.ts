import { randomUUID } from 'node:crypto';
import { digest, KEY_VERSION } from '../cache/query.js';
import type { Entry } from '../core/entry.js';

export const DAY_MS = 86_400_000;

export const recordKey = (...parts: (string | number)[]): string => digest(JSON.stringify(['feedback', ...parts]));

/**
 * What the audit keeps in the store. It is never evicted, and it has no namespace, model or tag, so that deleting
 * answers leaves it alone. It goes with its principal, if it has one.
 */
export function recordEntry(key: string, content: unknown, lifetimeMs: number, principal = ''): Entry {
  const createdAt = Date.now();
  return {
    id: randomUUID(),
    kind: 'feedback',
    keyVersion: KEY_VERSION,
    principal,
    namespace: '',
    model: '',
    tags: [],
    scope: key,
    exactKey: key,
    exactOnly: true,
    text: '',
    embedderId: null,
    vector: null,
    payload: JSON.stringify(content),
    usage: null,
    tokensNeeded: null,
    requestKind: null,
    createdAt,
    expiresAt: createdAt + lifetimeMs,
  };
}
