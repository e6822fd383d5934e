import { chat } from './chat/index.js';
import { messages } from './messages/index.js';
import type { Protocol } from './protocol.js';
import { responses } from './responses/index.js';

/** Every wire API. To add one, list it here: the proxy's routes, `cacheFetch` and `warm` all follow this list. */
export const PROTOCOLS = { chat, responses, messages } satisfies Record<string, Protocol>;

export type ProtocolName = keyof typeof PROTOCOLS;

export const PROTOCOL_NAMES = Object.keys(PROTOCOLS) as ProtocolName[];
