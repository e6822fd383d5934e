import type { Veto } from './veto.js';

const MOST_SOUGHT = 16;

/** A quotation must stand in the other text, letter for letter, though maybe without its marks. */
export const quotations: Veto = {
  reason: 'veto:identifier',
  why: 'quoted text differs',
  find({ quotes }, other) {
    const theirs = other.quotes.map(({ text }) => text);
    const holds = (text: string): boolean =>
      theirs.includes(text) || (theirs.length < quotes.length && /\p{L}/u.test(text) && other.text.includes(text));
    return quotes.find(({ text }, at) => text !== theirs[at] && (at >= MOST_SOUGHT || !holds(text)));
  },
};
