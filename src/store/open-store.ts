import { VetocacheError } from '../core/errors.js';
import { MemoryStore } from './memory-store.js';
import type { Store } from './store.js';

/** Each driver is loaded only when its store is asked for. */
export async function openStore(location: string): Promise<Store> {
  if (location === 'memory') return new MemoryStore();
  const scheme = /^([a-z][a-z0-9+]+):\/\//i.exec(location)?.[1];
  if (scheme) throw new VetocacheError('INVALID_OPTIONS', `there is no ${scheme}:// store; use memory or a file path`);
  const { SqliteStore } = await import('./sqlite-store.js');
  return new SqliteStore(location);
}
