import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Entry } from '../core/entry.js';
import { isObject, parseJsonOrUndefined } from '../core/json.js';
import type { Entries } from '../entries/entries.js';
import { recordOf } from '../policies/decisions/record.js';

const RESPONSE_PATH = /^(?:\/v1|\/openai|\/openai\/v1)\/responses\/([^/?]+)\/?(?:\?|$)/;
/** Few, since an entry may be large. */
const READ_AT_ONCE = 64;

/** The id in the path of one stored Response. */
export const responseIdIn = (target: string): string | undefined => RESPONSE_PATH.exec(target)?.[1];

function responseIdOf(entry: Entry): string | null {
  const { response = '' } = recordOf(entry);
  const parsed = response.includes('"output"') ? parseJsonOrUndefined(response) : undefined;
  return isObject(parsed) && typeof parsed.id === 'string' ? parsed.id : null;
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/**
 * Removes the entries whose Response has been deleted at the provider. Only its payload names an entry's Response, so
 * a deletion reads every entry that may hold the id, but for those that the last one read.
 */
export class DeletedResponses {
  readonly #entries: Entries;
  /** By entry, the id of the Response that it holds. */
  readonly #held = new Map<string, string | null>();
  #reading: Promise<unknown> = Promise.resolve();

  constructor(entries: Entries) {
    this.#entries = entries;
  }

  /** Throws `STORE_UNAVAILABLE`. */
  async remove(pathSegment: string): Promise<void> {
    const reading = this.#reading.catch(() => {}).then(() => this.#entriesOf(decoded(pathSegment)));
    this.#reading = reading;
    const ids = await reading;
    if (ids.length > 0) await this.#entries.invalidate({ ids });
  }

  async #entriesOf(response: string): Promise<string[]> {
    const entries = this.#entries;
    // The part of the id that JSON writes as it is.
    const suspects = new Set(await entries.idsThatMayHold(/[\w-]+/.exec(response)?.[0] ?? ''));
    const unread = [...suspects].filter((id) => !this.#held.has(id));
    for (const id of this.#held.keys()) if (!suspects.has(id)) this.#held.delete(id);
    for (let start = 0; start < unread.length; start += READ_AT_ONCE) {
      const ids = unread.slice(start, start + READ_AT_ONCE);
      for (const entry of await entries.read(ids)) this.#held.set(entry.id, responseIdOf(entry));
      await nextTurn();
    }
    return [...suspects].filter((id) => this.#held.get(id) === response);
  }
}
