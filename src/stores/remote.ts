import type { Store } from './store.js';

export const CONNECT_LIMIT_MS = 5000;
/** A connection that owes an answer for this long is replaced, since its peer may have vanished without a word. */
export const SILENCE_LIMIT_MS = 20_000;

/** A store on a server. It connects on demand, and again after any loss. */
export interface RemoteStore extends Store {
  connect(): Promise<unknown>;
  /** Tells a wrong setting, such as a password, from an outage that will pass. */
  isRefusal(error: Error): boolean;
}
