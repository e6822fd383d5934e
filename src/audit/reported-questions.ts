import { LRUCache } from 'lru-cache';
import type { Records } from '../entries/records.js';
import { type Label, questionKey } from './labels.js';

const MOST_PRINCIPALS = 10_000;
/** Stands for the questions of a report that names none, as release 0.1.0 wrote when the log kept no text. */
const ANY = '*';

interface Reading {
  /** The keys of the questions that each of the principal's records blocks, by the record's id. */
  byRecord: Map<string, readonly string[]>;
  questions: Set<string>;
}

function questionsOf(principal: string, { source, label, a, b, questions }: Label): readonly string[] {
  if (source !== 'feedback' || label !== 'distinct') return [];
  return a !== undefined && b !== undefined ? [a, b].map((text) => questionKey(principal, text)) : (questions ?? [ANY]);
}

/** Finds a blocked pair from one of its questions alone, for when a search may have missed the other. */
export class ReportedQuestions {
  readonly #records: Records;
  readonly #readings = new LRUCache<string, { changes: number; reading: Promise<Reading | undefined> }>({
    max: MOST_PRINCIPALS,
  });

  constructor(records: Records) {
    this.#records = records;
  }

  /** Throws `STORE_UNAVAILABLE`. */
  async mayInclude(principal: string, question: string): Promise<boolean> {
    const { questions } = await this.#current(principal);
    return questions.size > 0 && (questions.has(ANY) || questions.has(questionKey(principal, question)));
  }

  async #current(principal: string): Promise<Reading> {
    const changes = this.#records.changes();
    const held = this.#readings.get(principal);
    const earlier = await held?.reading;
    if (earlier && held?.changes === changes) return earlier;
    const reading = this.#read(principal, earlier);
    this.#readings.set(principal, { changes, reading: reading.catch(() => undefined) });
    return reading;
  }

  async #read(principal: string, earlier: Reading | undefined): Promise<Reading> {
    const ids = await this.#records.idsOfPrincipal(principal);
    const added = await this.#records.withIds<Label>(ids.filter((id) => !earlier?.byRecord.has(id)));
    const byRecord = new Map<string, readonly string[]>();
    for (const id of ids) {
      const label = added.get(id);
      byRecord.set(id, label ? questionsOf(principal, label) : (earlier?.byRecord.get(id) ?? []));
    }
    return { byRecord, questions: new Set([...byRecord.values()].flat()) };
  }
}
