import { randomUUID } from 'node:crypto';
import { clock } from '../core/clock.js';
import type { JsonObject } from '../core/json.js';

const PREFIX = /^[a-z]{1,12}[_-]/;
/** Members whose values do not nest, so that whatever follows them is at the top level too. */
const FLAT_MEMBERS = String.raw`(?:"\w+"\s*:\s*(?:"[^"\\]{0,200}"|[\w.-]+)\s*,\s*){0,8}?`;
const LEADING_ID = new RegExp(String.raw`^(\s*\{\s*${FLAT_MEMBERS}"id"\s*:\s*")([^"\\]+)"`);
const LEADING_CREATED = new RegExp(String.raw`^(\s*\{\s*${FLAT_MEMBERS}"created"\s*:\s*)\d+(?=\s*[,}])`);

/** One caller's own `id` and `created`, for a reply that was made for another. Clients merge messages by id. */
export class Stamp {
  readonly random = randomUUID().replaceAll('-', '');
  readonly created = Math.floor(clock.now() / 1000);

  on(reply: JsonObject): JsonObject {
    const own = { ...reply };
    if (typeof reply.id === 'string' && reply.id !== '') own.id = this.#idLike(reply.id);
    if (typeof reply.created === 'number' && reply.created > 0) own.created = this.created;
    return own;
  }

  /** Most providers write these fields first, which spares a hit the parsing of its payload. */
  onText(payload: string, fields: 'id' | 'id and created'): string {
    const id = LEADING_ID.exec(payload);
    const created = fields === 'id' ? undefined : LEADING_CREATED.exec(payload);
    if (!id || created === null) return JSON.stringify(this.on(JSON.parse(payload)));
    const [idStart, idEnd] = [(id[1] as string).length, id[0].length - 1];
    const ownId = this.#idLike(id[2] as string);
    if (!created) return id[1] + ownId + payload.slice(idEnd);
    const [start, end] = [(created[1] as string).length, created[0].length];
    return idStart < start
      ? id[1] + ownId + payload.slice(idEnd, start) + this.created + payload.slice(end)
      : `${created[1]}${this.created}${payload.slice(end, idStart)}${ownId}${payload.slice(idEnd)}`;
  }

  #idLike(id: string): string {
    return (PREFIX.exec(id)?.[0] ?? '') + this.random;
  }
}
