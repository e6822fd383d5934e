import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { withDeadline } from '../core/deadline.js';
import { REPLY_NAMESPACE } from '../core/entry.js';
import { isObject, parseJsonOrUndefined } from '../core/json.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import { recordEntry, recordKey } from './records.js';

const REPLY_LIMIT_MS = 2000;
const REPLY_LIFETIME_MS = 60_000;
/** Long enough for the peers to read this process's `hello`, and for it to read their `here`. */
const INTRODUCTION_MS = 600;
const GREET_EVERY_MS = 30_000;

/** A notice in the store's change log. A reply may hold prompts, so it travels as an entry, which can be deleted. */
type Message =
  | { says: 'hello' | 'here' | 'bye' }
  | { says: 'ask'; topic: string; question: unknown }
  | { says: 'reply'; topic: string; to: string; entryId: string };

interface Inquiry {
  awaited: Set<string>;
  replies: unknown[];
  finish(): void;
}

const ignore = (): void => {};

/** The other workers and replicas that share the store. Each keeps its own log, and answers questions about it. */
export class Peers {
  readonly #store: GuardedStore;
  readonly #answer: (question: unknown) => Promise<unknown>;
  readonly #id = randomUUID();
  readonly #known = new Set<string>();
  readonly #inquiries = new Map<string, Inquiry>();
  #greetedAt = Number.NEGATIVE_INFINITY;
  #gone = false;

  constructor(store: GuardedStore, answer: (question: unknown) => Promise<unknown>) {
    this.#store = store;
    this.#answer = answer;
    this.#greet();
  }

  /** Resolves once every peer has had time to make itself known. */
  async introduced(): Promise<void> {
    this.#greet();
    const remaining = this.#greetedAt + INTRODUCTION_MS - performance.now();
    if (remaining > 0) await sleep(remaining);
  }

  /** `silent` counts those that did not reply in time. They are not waited for again until they speak. */
  async ask(question: unknown): Promise<{ replies: unknown[]; silent: number }> {
    this.#greet();
    if (this.#known.size === 0) return { replies: [], silent: 0 };
    const topic = randomUUID();
    const inquiry: Inquiry = { awaited: new Set(this.#known), replies: [], finish: ignore };
    const finished = new Promise<void>((resolve) => {
      inquiry.finish = resolve;
    });
    this.#inquiries.set(topic, inquiry);
    if (await this.#say({ says: 'ask', topic, question })) {
      await withDeadline(finished, REPLY_LIMIT_MS, 'a peer').catch(ignore);
      for (const peer of inquiry.awaited) this.#known.delete(peer);
    }
    this.#inquiries.delete(topic);
    return { replies: inquiry.replies, silent: inquiry.awaited.size };
  }

  /** Takes each notice of the change log. */
  hear(notice: string): void {
    this.#answerNotice(notice).catch(ignore);
  }

  leave(): void {
    if (this.#store.shared) void this.#say({ says: 'bye' });
    this.#gone = true;
  }

  /** Repeated now and then, since a greeting may be lost while the store is down. */
  #greet(): void {
    if (!this.#store.shared || performance.now() - this.#greetedAt < GREET_EVERY_MS) return;
    this.#greetedAt = performance.now();
    void this.#say({ says: 'hello' });
  }

  #say(message: Message): Promise<boolean> {
    return this.#store
      .write((store) => store.announce(JSON.stringify({ peer: this.#id, ...message })))
      .then(
        () => true,
        () => false,
      );
  }

  async #answerNotice(notice: string): Promise<void> {
    const parsed = parseJsonOrUndefined(notice);
    if (this.#gone || !isObject(parsed) || typeof parsed.peer !== 'string' || parsed.peer === this.#id) return;
    const { peer } = parsed;
    const message = parsed as Message;
    this.#known.add(peer);
    if (message.says === 'hello') await this.#say({ says: 'here' });
    if (message.says === 'ask') await this.#reply(peer, message.topic, message.question);
    if (message.says === 'reply' && message.to === this.#id) await this.#collect(peer, message.topic, message.entryId);
    if (message.says === 'bye') {
      this.#known.delete(peer);
      for (const inquiry of this.#inquiries.values()) this.#heardFrom(peer, inquiry);
    }
  }

  async #reply(to: string, topic: string, question: unknown): Promise<void> {
    const reply = await this.#answer(question);
    const options = { lifetimeMs: REPLY_LIFETIME_MS, namespace: REPLY_NAMESPACE };
    const entry = recordEntry(recordKey('reply', topic, this.#id), { reply }, options);
    await this.#store.write((store) => store.put([entry]));
    await this.#say({ says: 'reply', topic, to, entryId: entry.id });
  }

  async #collect(peer: string, topic: string, entryId: string): Promise<void> {
    const [entry] = await this.#store.read((store) => store.get([entryId]));
    await this.#store.delete((store) => store.delete([entryId]));
    const inquiry = this.#inquiries.get(topic);
    if (!inquiry || !entry) return;
    inquiry.replies.push(JSON.parse(entry.payload).reply);
    this.#heardFrom(peer, inquiry);
  }

  #heardFrom(peer: string, { awaited, finish }: Inquiry): void {
    awaited.delete(peer);
    if (awaited.size === 0) finish();
  }
}
