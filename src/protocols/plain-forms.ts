// Requests that differ only in shape: a text as a string or as one part, and an opening exchange of greetings.
import { isObject, type JsonObject, without } from '../core/json.js';
import type { PlainForm } from '../core/request.js';
import { isOnlyGreeting } from '../text/greetings.js';
import { isAbsent, withoutCacheHints } from './conversation.js';

/** Clients send an answer back with these, and they say nothing while they are empty. */
const OPTIONAL_FIELDS = ['annotations', 'logprobs', 'citations', 'refusal', 'tool_calls', 'function_call', 'audio'];
const MESSAGE_LABELS: JsonObject = { type: 'message', status: 'completed' };
const MOST_GREETINGS = 6;

/** A message, as far as an opener goes. It has no `text` if it holds anything else. */
export interface Turn {
  role: unknown;
  text: string | undefined;
}

type KeyedParts = Omit<PlainForm, 'withoutOpener'>;

/** How one API spells messages. */
interface Spelling {
  /** The type of a text part in this message. Any other is left as it is, for upstream to reject. */
  textType(message: JsonObject): string;
  /** Whether a message may carry the id, type and status that it had as output. */
  labelled?: boolean;
}

const isEmpty = (value: unknown): boolean => isAbsent(value) || (Array.isArray(value) && value.length === 0);

const withoutEmpty = (object: JsonObject): JsonObject =>
  without(
    object,
    OPTIONAL_FIELDS.filter((field) => field in object && isEmpty(object[field])),
  );

/** The text of a lone text part. Any other content comes back as it is. */
export function plainContent(content: unknown, textType: string): unknown {
  if (!Array.isArray(content) || content.length !== 1 || !isObject(content[0])) return content;
  const [part] = withoutCacheHints(content) as [JsonObject];
  const { type, text, ...others } = withoutEmpty(part);
  return type === textType && typeof text === 'string' && text && Object.keys(others).length === 0 ? text : content;
}

function plainMessage(message: JsonObject, spelling: Spelling): JsonObject {
  if (typeof message.role !== 'string') return message;
  const isLabel = (field: string): boolean => field === 'id' || message[field] === MESSAGE_LABELS[field];
  const bare = withoutEmpty(spelling.labelled ? without(message, ['id', 'type', 'status'].filter(isLabel)) : message);
  const content = plainContent(message.content, spelling.textType(message));
  return content === message.content ? bare : { ...bare, content };
}

/** Says of each turn whether it belongs to an opening exchange of greetings. Nothing, where there is none. */
export function openerIn(turns: readonly Turn[]): ((at: number) => boolean) | undefined {
  const start = turns.findIndex(({ role }) => role !== 'system' && role !== 'developer');
  let end = 0;
  for (let at = start; at < start + MOST_GREETINGS && at + 1 < turns.length; at++) {
    const { role, text } = turns[at] ?? {};
    if ((role !== 'user' && role !== 'assistant') || text === undefined || !isOnlyGreeting(text)) break;
    if (role === 'assistant' && turns[at + 1]?.role === 'user') end = at + 1;
  }
  return end > 0 ? (at) => at >= start && at < end : undefined;
}

function turnOf({ role, content, phase, ...others }: JsonObject): Turn {
  const bare = Object.keys(others).length === 0 && phase !== 'commentary';
  return { role, text: bare && typeof content === 'string' ? content : undefined };
}

/** `key` reads a list of messages as the request's own are read. `respelt` says that something beside them differs. */
export function plainForms(
  messages: JsonObject[],
  spelling: Spelling,
  key: (messages: JsonObject[]) => KeyedParts,
  respelt = false,
): PlainForm[] | undefined {
  const formOf = (list: JsonObject[], withoutOpener: boolean): PlainForm => {
    const { system, context, chain, previousPrompt } = key(list);
    return { system, context, chain, previousPrompt, withoutOpener };
  };
  const plain = messages.map((message) => plainMessage(message, spelling));
  const forms = respelt || plain.some((message, at) => message !== messages[at]) ? [formOf(plain, false)] : [];
  const inOpener = plain.some(({ role }) => role === 'assistant') && openerIn(plain.map(turnOf));
  if (inOpener)
    forms.push(
      formOf(
        plain.filter((_, at) => !inOpener(at)),
        true,
      ),
    );
  return forms.length > 0 ? forms : undefined;
}
