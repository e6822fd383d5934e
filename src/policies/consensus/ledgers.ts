import { LRUCache } from 'lru-cache';
import type { Entries } from '../../entries/entries.js';
import type { Trial } from './evidence.js';
import { Ledger, type LedgerRecord, ledgerKey, type Subject } from './ledger.js';

const MOST_SCOPES = 1000;
const SAVE_EVERY_MS = 1000;
const LONGEST_TURN_WAIT_MS = 5000;

/** The ledgers of the scopes in use. New trials reach the store within a second. */
export class Ledgers {
  readonly #entries: Entries;
  readonly #embedderId: string;
  readonly #budget: number;
  readonly #open = new LRUCache<string, Ledger>({ max: MOST_SCOPES });
  readonly #changed = new Set<Ledger>();
  readonly #timer = setInterval(() => this.#save(), SAVE_EVERY_MS).unref();
  #saving: Promise<void> | undefined;
  #listed = false;

  constructor(entries: Entries, embedderId: string, budget: number) {
    this.#entries = entries;
    this.#embedderId = embedderId;
    this.#budget = budget;
  }

  /** Whether any process has tried the rules on this scope. */
  has(scope: string): boolean {
    return this.#open.has(scope) || this.#entries.records.has(ledgerKey({ scope, embedderId: this.#embedderId }));
  }

  open(subject: Omit<Subject, 'embedderId'>): Ledger {
    const ledger =
      this.#open.get(subject.scope) ??
      new Ledger(this.#entries, { ...subject, embedderId: this.#embedderId }, this.#budget);
    this.#open.set(subject.scope, ledger);
    return ledger;
  }

  add(ledger: Ledger, trial: Trial): void {
    ledger.add(trial);
    this.#changed.add(ledger);
  }

  /** Those in use, and those in the store when this was first asked. Throws `STORE_UNAVAILABLE`. */
  async all(): Promise<Ledger[]> {
    if (!this.#listed) {
      for await (const { consensus } of this.#entries.records.values() as AsyncIterable<Partial<LedgerRecord>>) {
        if (consensus?.embedderId === this.#embedderId) this.open(consensus);
      }
      this.#listed = true;
    }
    return [...this.#open.values()];
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#saving;
    await this.#save();
  }

  #save(): Promise<void> {
    this.#saving ??= this.#saveChanged().finally(() => {
      this.#saving = undefined;
    });
    return this.#saving;
  }

  async #saveChanged(): Promise<void> {
    for (const ledger of [...this.#changed]) {
      this.#changed.delete(ledger);
      // The store's breaker gives its own notice, and the trials wait for the next save.
      await ledger.save(AbortSignal.timeout(LONGEST_TURN_WAIT_MS)).catch(() => this.#changed.add(ledger));
    }
  }
}
