import type { Redis } from 'ioredis';
import { type Entry, type EntryFilter, type EntryHead, matchesFilter, type RequestKind } from '../core/entry.js';
import { checkFormat, toRequestKind, vectorFromBytes, vectorToBytes } from './format.js';
import { RedisConnector } from './redis-connection.js';
import {
  decodeRecord,
  digest,
  type EntryRecord,
  encodeRecord,
  idOfMember,
  ownerPrefix,
  SCRIPTS,
  type ScriptName,
  STRUCTURES,
} from './redis-format.js';
import type { RemoteStore } from './remote.js';
import { type Change, inPages, matchesAll, PAGE_LENGTH } from './store.js';

type Argument = string | number | Buffer;
type Scripts = Record<`vetocache_${ScriptName}`, (keyCount: number, rest: Argument[]) => Promise<unknown>>;
type StreamItem = [position: string, fields: string[]];

function toChange([position, [type, subject]]: StreamItem): Change {
  return { position, type, subject } as Change;
}

/** For Redis and Valkey, on one node or a cluster. It needs no module. */
export class RedisStore implements RemoteStore {
  readonly shared = true;
  readonly #connector: RedisConnector;
  #client: Promise<Redis> | undefined;

  constructor(url: URL) {
    this.#connector = new RedisConnector(url);
  }

  connect(): Promise<Redis> {
    this.#client ??= this.#newClient().catch((error) => {
      this.#client = undefined;
      throw error;
    });
    return this.#client;
  }

  isRefusal({ message }: Error): boolean {
    return /^(?:NOAUTH|WRONGPASS|NOPERM|WRONGTYPE|ERR (?!max number))|certificate/.test(message);
  }

  async put(entries: readonly Entry[]): Promise<void> {
    const values = entries.flatMap((entry) => [
      entry.id,
      encodeRecord(entry),
      entry.expiresAt,
      JSON.stringify(entry.text),
      entry.payload,
      JSON.stringify(entry.embedderId),
      entry.vector ? vectorToBytes(entry.vector) : '',
      entry.requestKind ?? '',
    ]);
    await this.#run('put', values);
  }

  async setVector(id: string, embedderId: string, vector: Float32Array): Promise<void> {
    await this.#run('setVector', [id, JSON.stringify(embedderId), vectorToBytes(vector)]);
  }

  async setRequestKind(id: string, kind: RequestKind): Promise<void> {
    await this.#run('setRequestKind', [id, kind]);
  }

  async get(ids: readonly string[]): Promise<Entry[]> {
    const found = await this.#read(ids, ['text', 'payload', 'requestKind']);
    return found.flatMap(({ head, fields: [text, payload, kind] }) => {
      // A server that evicts keys may have taken the body.
      if (!text || !payload) return [];
      const requestKind = toRequestKind(kind?.toString());
      return { ...head, text: JSON.parse(text.toString()), payload: payload.toString(), requestKind };
    });
  }

  async heads(ids: readonly string[]): Promise<EntryHead[]> {
    return (await this.#read(ids, [])).map(({ head }) => head);
  }

  async idsOf(exactKeys: readonly string[]): Promise<string[]> {
    const client = await this.connect();
    const ids = exactKeys.length > 0 ? await client.hmget(this.#key('exact'), ...exactKeys.map(digest)) : [];
    return ids.filter((id) => id !== null);
  }

  async *find({ ids, ...conditions }: EntryFilter): AsyncIterable<string[]> {
    const unconditional = !ids && matchesAll(conditions);
    for await (const page of ids ? inPages([...new Set(ids)]) : this.#candidates(conditions)) {
      if (unconditional) yield page;
      else
        yield (await this.#records(page)).flatMap((record) =>
          record && matchesFilter(record, conditions) ? record.id : [],
        );
    }
  }

  async delete(ids: readonly string[]): Promise<number> {
    return (await this.#run('remove', [...ids])) as number;
  }

  async announce(notice: string): Promise<void> {
    await this.#run('announce', [notice]);
  }

  async lastChange(): Promise<Change | undefined> {
    const client = await this.connect();
    return (await client.xrevrange(this.#key('changes'), '+', '-', 'COUNT', 1)).map(toChange)[0];
  }

  async changesFrom(position: string): Promise<Change[]> {
    return ((await this.#run('changes', [position])) as StreamItem[]).map(toChange);
  }

  async lease(key: string, holder: string, durationMs: number): Promise<string> {
    return (await this.#run('lease', [holder, durationMs], `lease:${key}`)) as string;
  }

  async release(key: string, holder: string): Promise<void> {
    await this.#run('release', [holder], `lease:${key}`);
  }

  async close(): Promise<void> {
    this.#connector.close();
  }

  async #newClient(): Promise<Redis> {
    const client = await this.#connector.connect();
    try {
      const version = await client.get(this.#key('format'));
      if (version !== null) checkFormat(version);
    } catch (error) {
      client.disconnect();
      throw error;
    }
    for (const { name, lua } of SCRIPTS) client.defineCommand(`vetocache_${name}`, { lua });
    client.once('end', () => {
      this.#client = undefined;
    });
    return client;
  }

  /** Ids among which are all that match, from the narrowest index. */
  async *#candidates(filter: EntryFilter): AsyncIterable<string[]> {
    const client = await this.connect();
    if (filter.expiredBy !== undefined) {
      return yield* inPages(await client.zrangebyscore(this.#key('expiry'), '-inf', filter.expiredBy));
    }
    const prefix = ownerPrefix(filter);
    for (let from = `[${prefix}`; ; ) {
      const members = await client.zrangebylex(this.#key('owners'), from, `(${prefix}\x7f`, 'LIMIT', 0, PAGE_LENGTH);
      if (members.length > 0) yield members.map(idOfMember);
      if (members.length < PAGE_LENGTH) return;
      from = `(${members.at(-1)}`;
    }
  }

  async #records(ids: string[]): Promise<(EntryRecord | undefined)[]> {
    const client = await this.connect();
    const stored = ids.length > 0 ? await client.hmget(this.#key('records'), ...ids) : [];
    return stored.map((record) => (record ? decodeRecord(record) : undefined));
  }

  async #read(
    ids: readonly string[],
    names: string[],
  ): Promise<{ head: EntryRecord & EntryHead; fields: (Buffer | null)[] }[]> {
    const client = await this.connect();
    const distinct = [...new Set(ids)];
    const [records, bodies] = await Promise.all([
      this.#records(distinct),
      Promise.all(distinct.map((id) => client.hmgetBuffer(this.#key(`entry:${id}`), 'embedder', 'vector', ...names))),
    ]);
    return bodies.flatMap(([embedder, vector = null, ...fields], at) => {
      const record = records[at];
      const embedderId = embedder ? JSON.parse(embedder.toString()) : null;
      return record ? { head: { ...record, embedderId, vector: vectorFromBytes(vector) }, fields } : [];
    });
  }

  async #run(script: ScriptName, values: Argument[], ...moreKeys: string[]): Promise<unknown> {
    const client = await this.connect();
    const keys = [...STRUCTURES, ...moreKeys].map((name) => this.#key(name));
    return (client as Redis & Scripts)[`vetocache_${script}`](keys.length, [...keys, ...values]);
  }

  #key(name: string): string {
    return this.#connector.keyPrefix + name;
  }
}
