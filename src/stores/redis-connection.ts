import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import { withDeadline } from '../core/deadline.js';
import { VetocacheError } from '../core/errors.js';
import { CONNECT_LIMIT_MS, SILENCE_LIMIT_MS } from './remote.js';

// The breaker decides when to try again. The driver's own retries would replay old writes, and keep the process alive.
const OPTIONS = {
  lazyConnect: true,
  socketTimeout: SILENCE_LIMIT_MS,
  disconnectTimeout: 0,
  autoResendUnfulfilledCommands: false,
  protocol: 2,
  // The check needs INFO, which a restricted account may not run.
  enableReadyCheck: false,
  retryStrategy: () => null,
  // After a failover or a resharding this node is the wrong one. With no retries, "reconnect" ends the connection.
  reconnectOnError: ({ message }) => /\b(?:READONLY|MOVED)\b/.test(message),
} satisfies RedisOptions;

interface Address {
  host: string;
  port: number;
}

type SlotRange = [first: number, last: number, ...nodes: [host: string, port: number][]];

/**
 * Connects to the server that holds a cache. In a cluster that is the primary of the cache's one slot, so the driver's
 * cluster client, which can park commands for ever after an outage, is not needed.
 */
export class RedisConnector {
  /** What every key of the cache starts with. */
  readonly keyPrefix: string;
  readonly #named: Address;
  readonly #options: Pick<RedisOptions, 'username' | 'password' | 'db'>;
  readonly #secure: boolean;
  readonly #connections = new Set<Redis>();
  /** The cluster's nodes, any of which can lead to the primary if the one that the URL names has gone. */
  #known: Address[] = [];
  #closed = false;

  constructor(url: URL) {
    const { prefix = 'vetocache', ...unknown } = Object.fromEntries(url.searchParams);
    const database = url.pathname.slice(1);
    if (Object.keys(unknown).length > 0 || !/^[\w.:-]+$/.test(prefix) || !/^\d*$/.test(database) || !url.hostname) {
      const shape = 'redis://[user:password@]host[:port][/database number][?prefix=name]';
      throw new VetocacheError('INVALID_OPTIONS', `the store's URL must have the form ${shape}`);
    }
    this.keyPrefix = `{${prefix}}:`;
    this.#named = { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 6379) };
    this.#secure = /^(?:rediss|valkeys):$/.test(url.protocol);
    const [username, password] = [decodeURIComponent(url.username), decodeURIComponent(url.password)];
    this.#options = { username, password, db: Number(database) };
  }

  async connect(): Promise<Redis> {
    const node = await this.#openAny();
    try {
      // A single node refuses the command.
      const ranges = await node.call('CLUSTER', 'SLOTS').catch(() => undefined);
      if (!ranges) return node;
      const primary = await this.#open(await this.#findPrimary(node, ranges as SlotRange[]));
      node.disconnect();
      return primary;
    } catch (error) {
      node.disconnect();
      throw error;
    }
  }

  close(): void {
    this.#closed = true;
    for (const connection of this.#connections) connection.disconnect();
  }

  async #openAny(): Promise<Redis> {
    let failure: unknown;
    for (const address of [this.#named, ...this.#known]) {
      try {
        return await this.#open(address);
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure;
  }

  async #findPrimary(node: Redis, ranges: SlotRange[]): Promise<Address> {
    const slot = await node.cluster('KEYSLOT', this.keyPrefix);
    // A node that does not know its own address leaves it empty.
    const addresses = ([, , ...nodes]: SlotRange): Address[] =>
      nodes.map(([host, port]) => ({ host: host || (node.options.host as string), port }));
    const [primary] = ranges.filter(([first, last]) => first <= slot && slot <= last).flatMap(addresses);
    if (!primary) throw new Error(`no node of the cluster serves slot ${slot}`);
    this.#known = [...new Map(ranges.flatMap(addresses).map((one) => [`${one.host}:${one.port}`, one])).values()];
    return primary;
  }

  async #open({ host, port }: Address): Promise<Redis> {
    if (this.#closed) throw new VetocacheError('CLOSED', 'the store is closed');
    // A cluster may announce bare addresses, while its certificate names the host in the URL.
    const servername = [host, this.#named.host].find((name) => !isIP(name));
    const node = new Redis({ ...OPTIONS, ...this.#options, host, port, ...(this.#secure && { tls: { servername } }) });
    this.#connections.add(node);
    node.once('end', () => this.#connections.delete(node));
    // An idle connection must not keep the process alive. While an answer is awaited, its deadline does.
    node.once('connect', () => node.stream.unref());
    // The driver rejects with "Connection is closed", and gives the reason only as an event.
    let reason: unknown;
    const note = (error: unknown): void => {
      reason ??= error;
    };
    node.on('error', note);
    // A frozen server accepts connections too, so only an answer counts.
    await withDeadline(
      node.connect().then(() => node.ping()),
      CONNECT_LIMIT_MS,
      'the server',
    ).catch(note);
    if (reason === undefined) return node;
    node.disconnect();
    throw reason;
  }
}
