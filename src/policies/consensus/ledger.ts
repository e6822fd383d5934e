import type { Entries } from '../../entries/entries.js';
import { DAY_MS, recordKey } from '../../entries/records.js';
import { addTrial, type Evidence, noEvidence, type Trial } from './evidence.js';

/** Evidence is about the rules as they were, so any change to them takes a new number here. */
const RULES_VERSION = 1;
const LIFETIME_MS = 30 * DAY_MS;
/** A scope with fewer proposals is not worth a record. */
const LEAST_SAVED_PROPOSALS = 10;
const MOST_UNSAVED_TRIALS = 10_000;

export interface Subject {
  scope: string;
  embedderId: string;
  principal: string;
  namespace: string;
  model: string;
}

/** A stored format. */
export interface LedgerRecord {
  consensus: Subject;
  evidence: Evidence;
}

export const ledgerKey = ({ scope, embedderId }: Pick<Subject, 'scope' | 'embedderId'>): string =>
  recordKey('consensus', RULES_VERSION, embedderId, scope);

/** One scope's evidence: the record that all processes share, and this one's trials since it last wrote. */
export class Ledger {
  readonly subject: Subject;
  readonly #entries: Entries;
  readonly #budget: number;
  readonly #key: string;
  #evidence = noEvidence();
  #recordId: string | undefined;
  #unsaved: Trial[] = [];

  constructor(entries: Entries, subject: Subject, budget: number) {
    this.subject = subject;
    this.#entries = entries;
    this.#budget = budget;
    this.#key = ledgerKey(subject);
  }

  add(trial: Trial): void {
    addTrial(this.#evidence, trial, this.#budget);
    if (this.#unsaved.length < MOST_UNSAVED_TRIALS) this.#unsaved.push(trial);
  }

  /** Throws `STORE_UNAVAILABLE`. */
  async read(): Promise<Evidence> {
    const id = this.#entries.records.idOf(this.#key);
    if (id === this.#recordId) return this.#evidence;
    const evidence = (await this.#entries.records.get<LedgerRecord>(this.#key))?.evidence ?? noEvidence();
    for (const trial of this.#unsaved) addTrial(evidence, trial, this.#budget);
    this.#evidence = evidence;
    this.#recordId = id;
    return evidence;
  }

  /** Processes take turns, so that none overwrites another's trials. Throws `STORE_UNAVAILABLE`. */
  async save(signal: AbortSignal): Promise<void> {
    const proposals = this.#unsaved.filter(({ proposed }) => proposed).length;
    if (!this.#entries.records.has(this.#key) && proposals < LEAST_SAVED_PROPOSALS) return;
    const release = await this.#entries.leases.takeTurn(this.#key, signal);
    try {
      await this.#entries.beginWrite();
      await this.read();
      const { principal, namespace } = this.subject;
      const record: LedgerRecord = { consensus: this.subject, evidence: this.#evidence };
      this.#unsaved = [];
      await this.#entries.records.put(this.#key, record, { lifetimeMs: LIFETIME_MS, principal, namespace });
    } finally {
      release?.();
    }
  }
}
