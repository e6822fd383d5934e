import type { Term } from './term.js';

const wordSet = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

/** A clause of pleasantry holds one of these, and otherwise only the words below. */
const CUES = wordSet(`
  hi hello hey hiya yo dear morning afternoon sorry apologies pardon thanks thank regards appreciated appreciate
  grateful cheers curiosity question quick day wishes`);
const PADDING = wordSet(`
  i you your me my we a an the this is am if for of out to in and so just very much many any all good kind best nice great
  have would be really lot bunch million one advance help time there everyone team support folks guys friend
  dumb silly stupid basic bother bothering trouble ask asking kindly again greatly`);
/** These only count beside a companion: "one day" and "in the morning" are no greetings. */
const WEAK_CUES = /^(?:day|morning|afternoon|quick|wishes)$/;
const GREETING = /^(?:(?:good )?(?:morning|afternoon)|good day|quick one|best wishes|have a (?:good|nice|great) day)$/;
const LONGEST = 9;

/** Marks a greeting or an apology that opens a text, and thanks that close it, as courtesy. Works in place. */
export function markPleasantries(terms: Term[]): void {
  const opening = terms.slice(0, LONGEST).findIndex((term, at) => at > 0 && /[,.!:—–-]/.test(term.pause));
  if (opening > 0 && isPleasantry(terms.slice(0, opening))) {
    const linked = /^(?:but|so)$/.test(terms[opening]?.word ?? '') ? 1 : 0;
    mark(terms.slice(0, opening + linked));
  }
  const closing = terms.findLastIndex(({ pause }) => pause !== '');
  const setOff = /^[.?!]+\n?$/.test(terms[closing]?.pause ?? '');
  if (closing > 0 && setOff && terms.length - closing <= LONGEST && isPleasantry(terms.slice(closing))) {
    mark(terms.slice(closing));
  }
}

function isPleasantry(clause: Term[]): boolean {
  const words = clause.flatMap(({ text }) => text.toLowerCase().split(' '));
  if (!words.every((word) => CUES.has(word) || PADDING.has(word))) return false;
  const cued = words.some((word) => CUES.has(word) && !WEAK_CUES.test(word));
  // "Question one:" numbers something.
  return (cued && !words.join(' ').includes('question one')) || GREETING.test(words.join(' '));
}

function mark(clause: Term[]): void {
  for (const term of clause) Object.assign(term, { key: 'courtesy', role: 'courtesy' });
}
