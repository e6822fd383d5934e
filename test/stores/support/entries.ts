import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import type { Entry } from '../../../src/core/entry.js';
import { type CacheOptions, createCache } from '../../../src/index.js';
import { hashText } from '../../../src/models/hashed-embedder.js';
import { openStore } from '../../../src/stores/open-store.js';
import { indexOf } from './indexes.js';

export function entry(fields: Partial<Entry> = {}): Entry {
  return {
    id: randomUUID(),
    kind: 'answer',
    keyVersion: 1,
    principal: 'acme',
    users: [],
    namespace: 'default',
    model: 'small',
    tags: [],
    scope: 'scope',
    exactKey: randomUUID(),
    exactOnly: false,
    text: 'What is the capital of Peru?',
    embedderId: 'test',
    vector: Float32Array.of(0.1, -2.5, 1e-30),
    payload: '"Lima"',
    usage: { inputTokens: 7, outputTokens: 2 },
    tokensNeeded: 2,
    requestKind: null,
    createdAt: 1_700_000_000_000,
    expiresAt: 4_700_000_000_000,
    ...fields,
  };
}

export async function storeAt(location: string) {
  const store = await openStore(location);
  onTestFinished(() => store.close());
  return store;
}

export async function collect<Item>(pages: AsyncIterable<Item[]>) {
  const items: Item[] = [];
  for await (const page of pages) items.push(...page);
  return items;
}

/** A bag of words that remembers what it was asked to embed. */
export function countingEmbedder(id = 'counting', shape = (vector: Float32Array) => vector) {
  const texts: string[] = [];
  const embed = (batch: string[]) => {
    texts.push(...batch);
    return batch.map((text) => shape(hashText(text)));
  };
  return { texts, embedder: { id, dimensions: shape(hashText('')).length, embed } };
}

/** A cache that closes with the test. The long deadline keeps a busy machine from looking like a sick store. */
export async function cacheAt(store: string, options: CacheOptions = {}) {
  const notices: string[] = [];
  const onNotice = (notice: string) => notices.push(notice);
  const cache = await createCache({
    store,
    index: indexOf(store),
    embedder: 'hashed',
    threads: 1,
    storeTimeoutMs: 20_000,
    onNotice,
    ...options,
  });
  onTestFinished(() => cache.close());
  return Object.assign(cache, { notices });
}

export const question = (n: number, principal = 'acme') => ({ principal, prompt: `What is the ${n}th prime number?` });
/** The same question, in words that only the semantic layer can match. */
export const reworded = (n: number, principal = 'acme') => ({ principal, prompt: `what is the ${n}th prime number` });
export const range = (length: number) => Array.from({ length }, (_, n) => n);
