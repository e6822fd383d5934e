import { chat } from './chat/index.js';
import { messages } from './messages/index.js';
import type { Protocol } from './protocol.js';
import { responses } from './responses/index.js';

export const PROTOCOLS = { chat, responses, messages } satisfies Record<string, Protocol>;

export type ProtocolName = keyof typeof PROTOCOLS;
