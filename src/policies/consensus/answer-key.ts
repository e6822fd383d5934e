import type { Entry } from '../../core/entry.js';
import { canonicalJson, parseJsonOrUndefined } from '../../core/json.js';
import { digest } from '../../core/keys.js';
import type { Answer, Request } from '../../core/request.js';

/** Longer answers are seldom given twice. */
const LONGEST_ANSWER = 2000;
const LONGEST_PAYLOAD = 32 * 1024;
const LONGEST_ID = 64;

/** Stands for every answer that consensus cannot serve. It disagrees with all answers, itself included. */
export const OTHER = '';

export interface KeyedAnswer {
  /** The same for two answers that say the same. */
  key: string;
  text: string;
}

const UNSERVABLE: KeyedAnswer = { key: OTHER, text: '' };

const stringsIn = (value: unknown): string[] =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn);

/** The order of keys and the spacing of JSON say nothing. */
function plainForm(text: string): string {
  try {
    return canonicalJson(JSON.parse(text));
  } catch {
    return text.trim();
  }
}

export function keyAnswer(answer: Answer): KeyedAnswer {
  const { payload = '', content = payload, texts: shown = [payload], ownFields, toolCalls } = answer;
  const texts = ownFields ? [...shown, ownFields] : shown;
  const text = texts.join('\n');
  if (toolCalls?.length || text.length > LONGEST_ANSWER || payload.length > LONGEST_PAYLOAD) return UNSERVABLE;
  // They would say how sure the model was of another request.
  if (payload.includes('"logprob":')) return UNSERVABLE;
  // Prose beside the answer, such as the model's reasoning, is about another person's question.
  const spelled = `${text}\n${stringsIn(parseJsonOrUndefined(text)).join('\n')}`;
  const isExtra = (part: string): boolean => (part.length > LONGEST_ID || /\s/.test(part)) && !spelled.includes(part);
  if (stringsIn(parseJsonOrUndefined(content)).some(isExtra)) return UNSERVABLE;
  return { key: digest(texts.map(plainForm).join('\0')).slice(0, 12), text };
}

const stored = new WeakMap<Entry, KeyedAnswer>();

/** `request` is any request of the entry's scope, and knows the form of its payload. */
export function keyStoredAnswer(entry: Entry, request: Request): KeyedAnswer {
  const { kind, payload } = entry;
  if (kind !== 'answer' || payload.length > LONGEST_PAYLOAD) return UNSERVABLE;
  const keyed = stored.get(entry) ?? keyAnswer({ storable: true, ...request.readStored?.(payload), payload });
  stored.set(entry, keyed);
  return keyed;
}
