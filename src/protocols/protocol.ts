import type { Usage } from '../core/entry.js';
import type { JsonObject } from '../core/json.js';
import type { Reason } from '../core/reasons.js';
import type { Answer, Request, ToolCall } from '../core/request.js';
import type { Rename } from './call-ids.js';
import type { StreamEvent } from './events.js';
import type { Stamp } from './stamp.js';
import type { Vendor } from './vendor.js';

/** How one caller wants an answer presented. It is no part of the key. */
export interface View {
  stream: boolean;
  includeUsage?: boolean;
  /** Request fields that the API repeats in its response. */
  echo?: JsonObject;
  /** The provider keeps the response, so a later request may refer to it instead of repeating it. */
  heldByProvider?: boolean;
}

/** How a live stream came about. */
export interface StreamSource {
  /** Whether the request that upstream got asked for the stream's usage. */
  usageAsked: boolean;
  /** Present where another caller's request made the stream. */
  stamp?: Stamp | undefined;
}

/** What a request body says, in the cache's terms. It is plain data, so that it can cross threads. */
export interface Reading {
  request: Omit<Request, 'principal' | 'model'>;
  /** The fields that name an end user, without those that are absent. */
  endUser: JsonObject;
  view: View;
  /** What to send upstream, where that is not the body as it came. */
  upstreamBody?: string | undefined;
}

export interface ReadOptions {
  requestStreamUsage: boolean;
  rewordStoredResponses: boolean;
  /** By id, the items that the request refers to. */
  items?: ReadonlyMap<string, JsonObject> | undefined;
}

/** Why a request stays out of the cache. */
export interface Bypass {
  bypass: Reason;
  /** The ids of the items that it refers to, where it could be read if they were known. */
  references?: string[];
}

/** Rebuilds the JSON response from its stream. */
export interface Assembler {
  /** Returns whether this event ends the stream. */
  add(event: StreamEvent): boolean;
  /** Whether the answer is whole already, in an API where some servers send no terminator. */
  lacksOnlyTerminator?(): boolean;
  /** Nothing, unless the stream has ended and all of it was understood. */
  response(): JsonObject | undefined;
}

/** The calls that one message makes, and the results that it brings. */
export interface ToolActivity {
  calls: (ToolCall & { id: unknown })[];
  results: { id: unknown; result: unknown }[];
}

/** How one API spells the use of tools. */
export interface ToolDialect {
  activityIn(message: JsonObject): ToolActivity;
  /** Takes a response, or one event of its stream. */
  withIds(json: JsonObject, rename: Rename): JsonObject;
  /** A response with its calls alone. */
  withoutProse(response: JsonObject): JsonObject;
  /** The request with one tool on offer, and a hint for the model. */
  guided(body: JsonObject, tool: string, hint: string): JsonObject;
}

/** How one API writes a text question and a text answer. `vetocache warm` makes its exchanges with this. */
export interface TextExchange {
  /** The field of a response that holds the answer. It tells this API's responses from the others'. */
  answerField: string;
  request(turns: JsonObject[], system: string | undefined): JsonObject;
  /** The request fields that name an end user. */
  naming(user: string): JsonObject;
  reply(text: string, model: unknown, usage: Usage, stamp: Stamp): JsonObject;
}

/** One wire API. Everything here is pure. */
export interface Protocol {
  readonly vendor: Vendor;
  /** Where requests are posted, after `/v1`. */
  readonly path: string;
  readonly tools: ToolDialect;
  readonly textExchange: TextExchange;
  read(body: JsonObject, options: ReadOptions): Reading | Bypass;
  inspect(response: JsonObject): Omit<Answer, 'payload'>;
  /** `usageAsked` says whether the request that upstream got asked for the stream's usage. */
  assembler(usageAsked: boolean): Assembler;
  /** Whether an event begins or continues a tool call, or the text that the user sees. */
  carries(event: JsonObject): 'call' | 'text' | undefined;
  /** Fits a live event to one caller; nothing hides it. */
  relay(event: StreamEvent, view: View, source: StreamSource): StreamEvent | undefined;
  replayJson(payload: string, view: View, stamp: Stamp): string;
  replayStream(response: JsonObject, view: View, stamp: Stamp): StreamEvent[];
  /** Tells a client, in a stream that has begun, that the rest will not come. */
  errorEvent(message: string): StreamEvent;
}
