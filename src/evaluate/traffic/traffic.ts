import type { Usage } from '../../core/entry.js';
import type { JsonObject } from '../../core/json.js';
import type { Reason } from '../../core/reasons.js';
import type { Request } from '../../core/request.js';
import { userNames } from '../../core/users.js';
import { chat } from '../../protocols/chat/index.js';

const CHARACTERS_PER_TOKEN = 4;
const USUAL_OUTPUT_TOKENS = 300;

/** What is known of the right answer. It stays with the harness: the cache is handed `request` alone. */
export interface Label {
  /** Requests with different keys have different answers. */
  key: string;
  /** Changes whenever the right answer to the same question does. */
  revision?: string | undefined;
  /** Equal keys do not prove equal answers. */
  partial?: boolean;
}

export interface Sent {
  request: Request;
  /** Why the proxy would pass the request on without a look at the cache. */
  bypass?: Reason;
  /** Since the first request. */
  seconds: number;
  /** 1 for a conversation's opening request. */
  turn: number;
  usage: Usage;
  label: Label | undefined;
}

export interface Traffic {
  /** Where it came from, in words. */
  source: string;
  requests: Sent[];
}

export interface ChatCall {
  tenant: string;
  model: string;
  /** The rest of a Chat Completions request. */
  body: JsonObject & { messages: JsonObject[] };
  seconds: number;
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  label: Label | undefined;
}

export const estimateTokens = (text: string): number => Math.ceil(text.length / CHARACTERS_PER_TOKEN);

/** Reads a call as the proxy does, so that its scope is the proxy's. */
export function sentOf({ tenant, model, body, seconds, label, ...counted }: ChatCall, endUsersShare = false): Sent {
  const reading = chat.read(body, { requestStreamUsage: false, rewordStoredResponses: false });
  const owner = { principal: tenant, model };
  const usage = {
    inputTokens: counted.inputTokens ?? estimateTokens(JSON.stringify(body.messages.map(({ content }) => content))),
    outputTokens: counted.outputTokens ?? USUAL_OUTPUT_TOKENS,
  };
  const facts = {
    seconds,
    label,
    usage,
    turn: Math.max(1, body.messages.filter(({ role }) => role === 'user').length),
  };
  if ('bypass' in reading)
    return { ...facts, bypass: reading.bypass, request: { ...owner, prompt: '', context: null } };
  const context = [reading.request.context, endUsersShare ? {} : reading.endUser];
  const { user, safety_identifier } = reading.endUser;
  return {
    ...facts,
    request: { ...reading.request, ...owner, context, endUsers: userNames([user, safety_identifier]) },
  };
}
