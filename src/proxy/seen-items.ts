import { LRUCache } from 'lru-cache';
import { clock } from '../core/clock.js';
import { isObject, type JsonObject, objectsIn, parseJsonOrUndefined } from '../core/json.js';
import { digest } from '../core/keys.js';
import type { Entries } from '../entries/entries.js';
import { recordKey } from '../entries/records.js';
import { recordOf } from '../policies/decisions/record.js';

/** Items share this many records, which bounds them without any process having to count. */
const SLOTS = 65_536;
/** A record is checked again this often while its entry hits, since another item may have taken its slot. */
const NOTED_MS = 60_000;
const MOST_NOTED = 10_000;

/** Whose item it is, and where the provider holds it. */
export interface Owner {
  principal: string;
  upstream: string;
}

/** A stored format. It holds no text, so an item is forgotten with the entry that `exactKey` names. */
interface Pointer {
  item: string;
  exactKey: string;
}

function outputOf(payload: string | undefined): JsonObject[] {
  const response = parseJsonOrUndefined(payload ?? '');
  return isObject(response) ? objectsIn(response.output) : [];
}

const nameOf = ({ principal, upstream }: Owner, id: unknown): string =>
  digest(JSON.stringify([principal, upstream, id]));
const slotOf = (name: string): string => recordKey('item', Buffer.from(name, 'base64url').readUInt32BE() % SLOTS);

/** Finds the items of cached Responses by their ids, which is how an `item_reference` names an earlier answer. */
export class SeenItems {
  readonly #entries: Entries;
  readonly #noted = new LRUCache<string, Promise<unknown>>({ max: MOST_NOTED, ttl: NOTED_MS });

  constructor(entries: Entries) {
    this.#entries = entries;
  }

  /** Tells every process which entry holds a Response's items. It never throws. */
  async note(owner: Owner, held: { exactKey: string; payload: string; expiresAt: number }): Promise<void> {
    if (!this.#entries.available || !this.#entries.writable) return;
    const { records } = this.#entries;
    const noting = outputOf(held.payload).map(({ id }) => {
      const item = nameOf(owner, id);
      const pointer: Pointer = { item, exactKey: held.exactKey };
      const writing =
        this.#noted.get(item) ??
        records.get<Pointer>(slotOf(item)).then((known) => {
          if (known?.item === item && known.exactKey === held.exactKey) return true;
          return records.put(slotOf(item), pointer, { lifetimeMs: Math.ceil(held.expiresAt - clock.now()) });
        });
      this.#noted.set(item, writing, { noUpdateTTL: true });
      return writing;
    });
    await Promise.allSettled(noting);
  }

  /** The items by their ids, or nothing unless all of them are known. It never throws. */
  async resolve(owner: Owner, ids: readonly string[]): Promise<Map<string, JsonObject> | undefined> {
    if (!this.#entries.available) return undefined;
    const items = new Map<string, JsonObject>();
    for (const id of ids) {
      const item = await this.#find(owner, id).catch(() => undefined);
      if (!item) return undefined;
      items.set(id, item);
    }
    return items;
  }

  async #find(owner: Owner, id: string): Promise<JsonObject | undefined> {
    const name = nameOf(owner, id);
    // The turn before may have ended a moment ago, at another replica.
    const record = await this.#entries.latest(slotOf(name));
    const pointer: Pointer | undefined = record && JSON.parse(record.payload);
    const entry = pointer?.item === name ? await this.#entries.latest(pointer.exactKey) : undefined;
    if (entry?.principal !== owner.principal) return undefined;
    return outputOf(recordOf(entry).response).find((item) => item.id === id);
  }
}
