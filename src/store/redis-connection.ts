import { isIP } from 'node:net';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { VetocacheError } from '../core/errors.js';
import { CONNECT_LIMIT_MS, SILENCE_LIMIT_MS } from './remote.js';

export type Client = Redis | Cluster;

// The breaker decides when to try again. The driver's own retries would replay old writes, and keep the process alive.
const OPTIONS = {
  lazyConnect: true,
  connectTimeout: CONNECT_LIMIT_MS,
  socketTimeout: SILENCE_LIMIT_MS,
  disconnectTimeout: 0,
  autoResendUnfulfilledCommands: false,
  protocol: 2,
  retryStrategy: () => null,
} satisfies RedisOptions;

export interface RedisAddress {
  host: string;
  port: number;
  db: number;
  credentials: Pick<RedisOptions, 'username' | 'password' | 'tls'>;
  prefix: string;
}

export function readAddress(url: URL): RedisAddress {
  const { prefix = 'vetocache', ...unknown } = Object.fromEntries(url.searchParams);
  const database = url.pathname.slice(1);
  if (Object.keys(unknown).length > 0 || !/^[\w.:-]+$/.test(prefix) || !/^\d*$/.test(database) || !url.hostname) {
    const shape = 'redis://[user:password@]host[:port][/database number][?prefix=name]';
    throw new VetocacheError('INVALID_OPTIONS', `the store's URL must have the form ${shape}`);
  }
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const credentials = {
    username: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
    ...(/^(?:rediss|valkeys):$/.test(url.protocol) && { tls: isIP(host) ? {} : { servername: host } }),
  };
  return { host, port: Number(url.port || 6379), db: Number(database), credentials, prefix };
}

/** An idle connection must not keep the process alive. While an answer is awaited, its deadline does. */
function unreference(node: Redis): void {
  node.on('connect', () => node.stream.unref());
}

async function start<Started extends Client>(client: Started, signal: AbortSignal): Promise<Started> {
  // The driver rejects with "Connection is closed", and gives the reason only as an event.
  let reason: unknown;
  client.on('error', (error) => {
    reason ??= error;
  });
  const disconnect = (): void => client.disconnect();
  signal.throwIfAborted();
  signal.addEventListener('abort', disconnect);
  client.once('end', () => signal.removeEventListener('abort', disconnect));
  await client.connect().catch((error) => {
    reason ??= error;
  });
  if (reason === undefined) return client;
  if (client.status !== 'end') disconnect();
  throw reason;
}

/** Connects to the node, or to its whole cluster if it belongs to one. Aborting `signal` disconnects. */
export async function connectTo({ host, port, db, credentials }: RedisAddress, signal: AbortSignal): Promise<Client> {
  const node = new Redis({ ...OPTIONS, ...credentials, host, port, db });
  unreference(node);
  await start(node, signal);
  // An account that may not ask is taken to be on a single node.
  const about = await node.info('cluster').catch(() => '');
  if (!about.includes('cluster_enabled:1')) return node;
  node.disconnect();
  const cluster = new Cluster([{ host, port }], {
    lazyConnect: true,
    clusterRetryStrategy: () => null,
    // Certificates name hosts, so the names are not replaced by addresses.
    dnsLookup: (name, done) => done(null, name),
    redisOptions: { ...OPTIONS, ...credentials },
  });
  cluster.on('+node', unreference);
  return start(cluster, signal);
}
