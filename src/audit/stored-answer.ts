import type { Entry } from '../core/entry.js';
import { readReply, spell } from '../core/reply-text.js';

/** An entry's answer as a person would read it, cut to `longest` characters. A vector reads as nothing. */
export function storedAnswer({ kind, payload }: Entry, longest: number): string {
  if (kind === 'embedding') return '';
  const { calls = undefined, response = '""' } = kind === 'decision' ? JSON.parse(payload) : { response: payload };
  const text = spell(readReply(response, calls, false));
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}
