import type { EntryHead } from '../core/entry.js';

/** Items by id and by exact key. As in a store, a new one replaces the one that has its key. */
export class Keyed<Item extends Pick<EntryHead, 'id' | 'exactKey'>> {
  /** How many times it has changed. */
  changes = 0;
  readonly #byId = new Map<string, Item>();
  readonly #byKey = new Map<string, Item>();

  withId(id: string): Item | undefined {
    return this.#byId.get(id);
  }

  withKey(exactKey: string): Item | undefined {
    return this.#byKey.get(exactKey);
  }

  values(): Iterable<Item> {
    return this.#byId.values();
  }

  add(item: Item): void {
    const replaced = this.#byKey.get(item.exactKey);
    if (replaced) this.#byId.delete(replaced.id);
    this.#byId.set(item.id, item);
    this.#byKey.set(item.exactKey, item);
    this.changes++;
  }

  delete(id: string): void {
    const item = this.#byId.get(id);
    if (!item) return;
    this.#byId.delete(id);
    this.#byKey.delete(item.exactKey);
    this.changes++;
  }

  clear(): void {
    this.#byId.clear();
    this.#byKey.clear();
    this.changes++;
  }
}
