import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { LRUCache } from 'lru-cache';
import { clock } from '../core/clock.js';
import { canonicalJson, isObject, parseJsonOrUndefined } from '../core/json.js';
import { digest } from '../core/keys.js';
import type { Entries } from '../entries/entries.js';
import { principalOf, scopedHeaders } from './caller.js';
import type { ProxySettings } from './options.js';
import type { Upstream } from './upstreams.js';

const TRUSTED_MS = 300_000;
/** After a check that told nothing. Without a pause, every hit would wait for an upstream that is down. */
const UNSURE_MS = 30_000;
const MOST_KEYS = 100_000;

/** A key as one upstream sees it. It holds hashes only. */
export interface Credential {
  principal: string;
  /** The key at this upstream. */
  key: string;
  /** The key together with the headers that choose an account, since a 401 may be about those. */
  account: string;
}

export type Standing = 'trusted' | 'unchecked' | 'rejected';

/** What the upstreams have lately made of each key. A hit skips their own check, so this stands in for it. */
export class Credentials {
  readonly #settings: ProxySettings;
  readonly #entries: Entries;
  readonly #sender = randomUUID();
  /** When each principal, key or account was answered 401. It is kept for as long as an entry may live. */
  readonly #rejectedAt: LRUCache<string, number>;
  readonly #trustedUntil = new LRUCache<string, number>({ maxSize: MOST_KEYS, sizeCalculation: () => 1 });

  constructor(settings: ProxySettings, entries: Entries) {
    this.#settings = settings;
    this.#entries = entries;
    const ttl = Math.ceil(1000 * Math.max(settings.ttl, settings.trajectoryTtl));
    this.#rejectedAt = new LRUCache({ maxSize: MOST_KEYS, sizeCalculation: () => 1, ttl });
    entries.onNotice((notice) => this.#hear(notice));
  }

  /** Nothing, for a request without a key. */
  of(keyedHeaders: IncomingHttpHeaders, { origin, url }: Upstream): Credential | undefined {
    const principal = principalOf(keyedHeaders);
    if (principal === undefined) return undefined;
    const account = digest(canonicalJson([principal, url, scopedHeaders(keyedHeaders, this.#settings)]));
    return { principal, key: `${principal} ${origin}`, account };
  }

  standing(credential: Credential | undefined): Standing {
    if (!credential) return 'trusted';
    if (this.#isRejected(credential)) return 'rejected';
    return (this.#trustedUntil.get(credential.account) ?? 0) > clock.now() ? 'trusted' : 'unchecked';
  }

  /** Whether the latest word on this key, from any upstream, was a 401. */
  rejectedAnywhere(principal: string): boolean {
    return this.#rejectedAt.has(principal);
  }

  /** Only a model's answer lifts a rejection, since some upstreams list their models to anybody. */
  accept(credential: Credential, sentAt: number): void {
    // A slow answer says nothing about a key that was revoked meanwhile.
    if ([credential.key, credential.account].some((name) => (this.#rejectedAt.get(name) ?? -1) > sentAt)) return;
    if (this.#isRejected(credential) || this.rejectedAnywhere(credential.principal)) this.#announce(credential, true);
    this.#apply(credential, true);
  }

  reject(credential: Credential): void {
    // An account that keeps failing must not keep shutting out the key's other accounts.
    if (this.#rejectedAt.has(credential.account)) return;
    this.#announce(credential, false);
    this.#apply(credential, false);
  }

  /** Notes the outcome of a free call: its status, or nothing if it gave none in time. */
  checked(credential: Credential, status: number | undefined): void {
    const unsure = status === undefined || status === 429 || status >= 500;
    if (status === 401) this.reject(credential);
    else this.#trustedUntil.set(credential.account, clock.now() + (unsure ? UNSURE_MS : TRUSTED_MS));
  }

  #isRejected({ key, account }: Credential): boolean {
    return this.#rejectedAt.size > 0 && (this.#rejectedAt.has(key) || this.#rejectedAt.has(account));
  }

  #apply({ principal, key, account }: Credential, accepted: boolean): void {
    for (const name of [principal, key, account]) {
      if (accepted) this.#rejectedAt.delete(name);
      else this.#rejectedAt.set(name, performance.now());
    }
    this.#trustedUntil.set(account, accepted ? clock.now() + TRUSTED_MS : 0);
  }

  /** A process that misses the notice learns the same from its own next check. */
  #announce(credential: Credential, accepted: boolean): void {
    this.#entries.announce(JSON.stringify({ sender: this.#sender, credential, accepted }));
  }

  #hear(text: string): void {
    const notice = text.includes('"credential"') ? parseJsonOrUndefined(text) : undefined;
    if (!isObject(notice) || !isObject(notice.credential) || notice.sender === this.#sender) return;
    this.#apply(notice.credential as unknown as Credential, notice.accepted === true);
  }
}
