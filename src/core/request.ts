import type { Usage } from './entry.js';
import type { Profile } from './gate-options.js';
import type { Reason } from './reasons.js';

/** What the caller may ask of the cache for one request. Durations are in seconds. */
export interface Controls {
  namespace?: string | undefined;
  tags?: readonly string[] | undefined;
  ttl?: number | undefined;
  /** Unlike `ttl`, it can only shorten the operator's. */
  longestTtl?: number | undefined;
  maxAge?: number | undefined;
  /** It counts only if it is stricter than the operator's. */
  profile?: Profile | undefined;
  /** Do not serve this request from the cache; its answer replaces the stored one. */
  noCache?: boolean | undefined;
  noStore?: boolean | undefined;
}

/** What must match of a request, once a difference in shape that changes no answer has been taken out. */
export interface PlainForm extends Pick<Request, 'system' | 'context' | 'chain' | 'previousPrompt'> {
  /** Whether an opening exchange of greetings has been left out. */
  withoutOpener: boolean;
}

/** A request, whichever API or library call it came from. */
export interface Request extends Controls {
  principal: string;
  model: string;
  /** On Azure this chooses the model, whatever `model` says, so policies go by it. */
  deployment?: string | undefined;
  /** The last user text: the only part that may differ between a request and the entry that serves it. */
  prompt: string;
  /** The user text before that, since "and in Rome?" decays if the question it continues does. */
  previousPrompt?: string | undefined;
  /** Other texts of the prompt's own message, which may ask for something volatile too. */
  adjacentText?: string | undefined;
  /** The system prompt, as JSON. It matches exactly, but for declared variables. */
  system?: unknown;
  /** Everything else, as JSON. It matches exactly. */
  context: unknown;
  /** What has happened since the prompt, as JSON: the agent's calls and their results. It matches exactly too. */
  chain?: unknown;
  /** The plainest last. None, where the request is plain as it is. They are no part of the exact key. */
  plainForms?: readonly PlainForm[] | undefined;
  /** The calls that the agent has made since the user last spoke, in order. */
  steps?: readonly Step[] | undefined;
  tokenLimit?: number | undefined;
  /** As the caller set it. A provider's default does not count. */
  temperature?: number | undefined;
  /** Whether the caller fixed the seed, and so expects the same answer each time. */
  seeded?: boolean | undefined;
  /** Each name that the request gives its end user, even where end users share answers. No part of the keys. */
  endUsers?: readonly string[] | undefined;
  /** Present where the answer must be JSON. */
  format?: { schema?: unknown } | undefined;
  /** Why the answer depends on more than the request, if it does. It is then neither looked up, shared nor stored. */
  bypass?: Reason | undefined;
  /** Reads a stored payload as the answer that it once was, so that an older entry can be checked like a new one. */
  readStored?: ((payload: string) => Omit<Answer, 'payload'>) | undefined;
  exactOnly?: boolean | undefined;
  followsToolResult?: boolean | undefined;
  /** The names of the tools that the model may call. */
  tools?: readonly string[] | undefined;
  /** Whether the answer is a list of a stream's chunks. */
  chunked?: boolean | undefined;
  vector?: Float32Array | undefined;
  /** When the request counts as made, in epoch milliseconds, if not now. Evaluation replays a log on its own clock. */
  time?: number | undefined;
}

/** Puts a request's context, in each of its forms, inside more that must match. */
export function wrapContext(
  { context, plainForms }: Pick<Request, 'context' | 'plainForms'>,
  wrap: (context: unknown) => unknown,
): Pick<Request, 'context' | 'plainForms'> {
  return { context: wrap(context), plainForms: plainForms?.map((form) => ({ ...form, context: wrap(form.context) })) };
}

export interface ToolCall {
  name: string;
  /** JSON text, if the model wrote it well. */
  arguments: string;
}

export interface Step extends ToolCall {
  /** What the tool gave: text, or JSON. */
  result?: unknown;
}

/** What a model call produced. */
export interface Answer {
  /** The whole answer as JSON text, or nothing when it could not be kept. */
  payload: string | undefined;
  /** False for errors, refusals, cut-off answers and unfinished streams. */
  storable: boolean;
  /** What the model said, without ids and counters. The payload stands in where it is missing. */
  content?: string | undefined;
  /** The text shown to the user, one for each choice. It is checked against the request's `format`. */
  texts?: readonly string[] | undefined;
  /** What a library's caller has put beside the text, such as a ticket's id. It is served with it. */
  ownFields?: string | undefined;
  toolCalls?: readonly ToolCall[] | undefined;
  usage?: Usage | undefined;
  /** Holds something that is valid only after this very prompt, such as signed reasoning. */
  exactOnly?: boolean | undefined;
}

export const NO_ANSWER: Answer = { payload: undefined, storable: false };
