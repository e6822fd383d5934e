import type { Reading } from '../../text/term.js';
import type { Matching } from '../match.js';

export const MOODS = [
  ...['what', 'how', 'why', 'when', 'where', 'who', 'amount', 'explain', 'give'],
  ...['whether', 'can', 'modal', 'request', 'command', 'keywords', 'statement'],
];

/** What kind of question a text asks, or else what kind of utterance it is. */
export function moodOf({ terms, fillers, keywords }: Reading): string {
  const ask = terms.find(({ role }) => role === 'ask');
  if (ask) return ask.key.startsWith('how ') ? 'amount' : ask.key;
  const modal = terms.find(({ role, index, pause }) => role === 'modal' && (index === 0 || pause));
  if (modal) return modal.key === 'can' ? 'can' : 'modal';
  if (fillers.some(({ word }) => /^(?:can|could|would|will)$/.test(word))) return 'request';
  if (keywords && fillers.length === 0) return 'keywords';
  return terms[0]?.verb ? 'command' : 'statement';
}

/** One text orders what the other asks about or reports: "add milk", "did I add milk", "the milk was added". */
export function ordersWhatOtherMentions({ a: own, b: other, partners }: Matching): boolean {
  const verb = own.terms[0];
  const twin = verb?.verb && verb.entry?.form === 'base' ? partners.get(verb) : undefined;
  if (!verb?.verb || own.text.trimEnd().endsWith('?')) return false;
  const mood = moodOf(other);
  if (mood === 'whether') return twin !== undefined || moodOf(own) === 'command';
  if (mood === 'can' || mood === 'modal') return moodOf(own) === 'command';
  return twin !== undefined && twin.word !== verb.word && (mood === 'what' || mood === 'statement');
}

const INSTRUCTING = /^(?:command|request|give|keywords|statement)$/;

/** Neither text asks a question. What an instruction adds is seldom chatter: "dim the lights", "… in the hall". */
export function areInstructions({ a, b }: Matching): boolean {
  return [a, b].every((reading) => INSTRUCTING.test(moodOf(reading)));
}
