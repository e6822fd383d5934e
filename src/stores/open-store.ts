import { withDeadline } from '../core/deadline.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import type { Settings } from '../core/options.js';
import { MemoryStore } from './memory-store.js';
import { CONNECT_LIMIT_MS, type RemoteStore } from './remote.js';
import type { Store } from './store.js';

/** For help texts and errors. */
export const SERVER_STORES = 'redis://… or postgres://…';
const CHOICES = `use memory, the path of a file, ${SERVER_STORES}`;
/** A server's address, well or badly written, which must not become the name of a file. */
const ADDRESS =
  /^[a-z][a-z0-9+.-]+:\/\/|^(?:rediss?|valkeys?|postgres(?:ql)?|sqlite|file):|^[^/\\]+:\d+$|^(?:host|dbname|user)=/i;

const LASTING_FAULTS = ['STORE_FORMAT', 'INVALID_OPTIONS'] as const;

export const isMemory = (location: string): boolean => /^:?memory:?$/i.test(location.trim());

export const isFile = (location: string): boolean => !isMemory(location) && !ADDRESS.test(location.trim());

/** No message quotes the location, which may hold a password. */
function readUrl(location: string): URL {
  try {
    const url = new URL(location);
    decodeURIComponent(url.username + url.password);
    // An unescaped / ? or # ends the password early, and the rest of it would be taken for the host.
    if (location.includes('://') && !/^[^=]*@|#/.test(url.pathname + url.search + url.hash)) return url;
  } catch {
    // The parser's own error carries the text.
  }
  throw new VetocacheError(
    'INVALID_OPTIONS',
    `the store is not a valid URL; ${CHOICES}, and percent-encode a password`,
  );
}

async function remoteStore(url: URL, index: Settings['index']): Promise<RemoteStore> {
  if (/^(?:redis|valkey)s?:$/.test(url.protocol)) return new (await import('./redis-store.js')).RedisStore(url);
  if (/^postgres(?:ql)?:$/.test(url.protocol))
    return new (await import('./postgres-store.js')).PostgresStore(url, index);
  throw new VetocacheError('INVALID_OPTIONS', `there is no ${url.protocol}// store; ${CHOICES}`);
}

/**
 * Each driver is loaded only when its store is asked for. A server that refuses us is an error. One that is merely
 * down is not, so that a replica which restarts during an outage still passes requests on.
 */
export async function openStore(location: string, index: Settings['index'] = 'memory'): Promise<Store> {
  if (index === 'store' && !/^postgres(?:ql)?:/i.test(location.trim())) {
    const remedy = 'set the store to postgres://…, or use index "memory"';
    throw new VetocacheError('INVALID_OPTIONS', `index "store" needs a Postgres store with pgvector; ${remedy}`);
  }
  if (isMemory(location)) return new MemoryStore();
  if (isFile(location)) return (await import('./sqlite-store.js')).SqliteStore.open(location);
  const url = readUrl(location);
  const store = await remoteStore(url, index);
  try {
    await withDeadline(store.connect(), CONNECT_LIMIT_MS, 'the store');
  } catch (error) {
    const code = error instanceof VetocacheError && LASTING_FAULTS.find((each) => each === error.code);
    if (!code && !store.isRefusal(error as Error)) return store;
    await store.close();
    // No cause is attached: the driver's error lists the arguments of AUTH.
    const message = `cannot open the store ${url.protocol}//${url.host}${url.pathname}: ${messageOf(error)}`;
    throw new VetocacheError(code || 'STORE_UNAVAILABLE', message);
  }
  return store;
}
