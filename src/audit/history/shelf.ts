import { clock } from '../../core/clock.js';
import type { Entry } from '../../core/entry.js';
import type { Entries, WriteTicket } from '../../entries/entries.js';
import { DAY_MS, type RecordOptions, recordEntry, recordKey } from '../../entries/records.js';

export const KEPT_MS = 30 * DAY_MS;

export interface Shelved<Value> {
  entry: Entry;
  value: Value;
}

/** Records of one sort, which can be listed. They are a stored format. */
export class Shelf<Value> {
  readonly #entries: Entries;
  readonly #namespace: string;
  readonly #owned: boolean;

  /** Records that are `owned` go when their principal or user is erased. Listing them reads through the whole store. */
  constructor(entries: Entries, name: string, { owned = false } = {}) {
    this.#entries = entries;
    this.#namespace = `vetocache:${name}`;
    this.#owned = owned;
  }

  /** The id of the entry that now holds the record of this name. */
  entryIdOf(name: string): string | undefined {
    return this.#entries.records.idOf(this.#keyOf(name));
  }

  /** Returns the entry's id, if the store took it. */
  async put(
    name: string,
    value: Value,
    ticket: WriteTicket,
    options: Partial<RecordOptions> = {},
  ): Promise<string | undefined> {
    const entry = recordEntry(this.#keyOf(name), value, {
      lifetimeMs: KEPT_MS,
      ...options,
      namespace: this.#namespace,
    });
    return (await this.#entries.add(entry, ticket)) ? entry.id : undefined;
  }

  /** Throws `STORE_UNAVAILABLE`. */
  async all(): Promise<Shelved<Value>[]> {
    const filter = { kind: 'feedback', namespace: this.#namespace, principal: this.#owned ? undefined : '' } as const;
    const found: Shelved<Value>[] = [];
    for await (const page of this.#entries.find(filter))
      for (const entry of page)
        if (entry.expiresAt > clock.now()) found.push({ entry, value: JSON.parse(entry.payload) });
    return found;
  }

  #keyOf(name: string): string {
    return recordKey(this.#namespace, name);
  }
}
