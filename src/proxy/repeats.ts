import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Query } from '../cache/query.js';
import type { Entries } from '../entries/entries.js';
import type { Credential } from './credentials.js';
import type { Exchange } from './exchange.js';
import type { WireReading } from './parsing.js';
import { LARGE_BODY_BYTES } from './shared-bytes.js';
import type { Upstream } from './upstreams.js';

const HELD_BYTES = 48 * 2 ** 20;
const OVERHEAD_BYTES = 2000;
/** A body is held parsed, canonical, and at times rewritten for upstream. */
const COPIES = 4;

export interface KeyedRequest {
  upstream: Upstream;
  credential: Credential | undefined;
  reading: WireReading;
  query: Query;
}

/**
 * The requests that hit lately, already parsed and keyed, which is most of the work of a hit. It holds no answer and
 * no verdict: a recalled request goes through the cache like any other.
 */
export class Repeats {
  readonly #held = new LRUCache<string, KeyedRequest>({ maxSize: HELD_BYTES });
  readonly #glimpsed = new Uint16Array(2 ** 16);

  constructor(entries: Entries) {
    // Text that somebody has asked to delete must not linger here.
    entries.onInvalidation(({ kind }) => kind === 'trajectory' || this.#held.clear());
  }

  /** Covers all that a request's keys are made from. A large body has none, since hashing it would stall others. */
  fingerprint({ target, keyedHeaders, upstream }: Exchange, body: Buffer): string | undefined {
    // In `cacheFetch` the keys depend on the caller's address and options as well.
    if (upstream || body.length > LARGE_BODY_BYTES) return undefined;
    return hash('sha256', `${target}\n${JSON.stringify(keyedHeaders)}\n${body.toString('latin1')}`, 'binary');
  }

  recall(fingerprint: string | undefined): KeyedRequest | undefined {
    return fingerprint === undefined ? undefined : this.#held.get(fingerprint);
  }

  remember(fingerprint: string | undefined, keyed: KeyedRequest, bodyBytes: number): void {
    if (fingerprint === undefined || !this.#seenBefore(fingerprint)) return;
    this.#held.set(fingerprint, keyed, { size: OVERHEAD_BYTES + COPIES * bodyBytes });
  }

  /** Keeps out the bodies that never come again, such as those with a trace id, which would only feed the collector. */
  #seenBefore(fingerprint: string): boolean {
    const word = (at: number): number => (fingerprint.charCodeAt(at) << 8) | fingerprint.charCodeAt(at + 1);
    const seen = this.#glimpsed[word(0)] === word(2);
    this.#glimpsed[word(0)] = word(2);
    return seen;
  }
}
