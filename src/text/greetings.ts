import { anyOf } from './word-lists.js';

const LONGEST_GREETING = 200;
const BETWEEN = String.raw`(?:[\s.,!?…—–-]|[👋🙂😊😀😃]|:-?\))`;
const SMALL_TALK = `${anyOf('english greetings', 'small talk')}(?![\\p{L}'])`;
const GREETING_PIECE = new RegExp(`${SMALL_TALK}|${BETWEEN}`, 'giuy');
const GREETS = new RegExp(`\\b${anyOf('english greetings', 'greeting questions')}\\b`, 'i');
const ANY_GREETING = new RegExp(`^\\P{L}{0,4}${anyOf('greetings')}(?![a-z])`, 'iu');

/** Whether a message only greets, in English. A greeting in another language, or in capitals, sets the answer's manner. */
export function isOnlyGreeting(text: string): boolean {
  if (text.length > LONGEST_GREETING || /\p{Lu}{2}/u.test(text)) return false;
  return text.replaceAll('’', "'").replace(GREETING_PIECE, '') === '' && GREETS.test(text);
}

/** In any language, and whatever follows. */
export const opensWithGreeting = (text: string): boolean => ANY_GREETING.test(text);
